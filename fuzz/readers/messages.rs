//! What the parties of a protocol send each other.

use biprime::modulus::BatchShard;
use biprime_lattice::Runs;
use biprime_math::{Nat, Ring, Seed, Vector};
use biprime_net::star::fuzzing::{self, Role};
use biprime_session::{Message, Numbers, SigningKey};
use biprime_threshold::{Hash, oaep, pss};

pub fn frames(bytes: &[u8]) -> bool {
    let len = bytes.len() / 16;
    let below = &Nat::power_of_two(100);
    expect_one_encoding::<Vector>(bytes, Numbers { len, below });
    expect_one_encoding::<Vec<[u8; 16]>>(bytes, len);
    expect_one_encoding::<Vec<bool>>(bytes, bytes.len());
    expect_one_encoding::<Seed>(bytes, ());
    let ring = Ring::new(&Nat::from_be_bytes(&[0xf1; 15]));
    if let Ok(vectors) = Runs::each(&[ring], len).decode(bytes) {
        assert_eq!(Runs::encode(&vectors), bytes, "a message has one encoding");
    }
    oaep::unpad(Hash::Sha1, Hash::Sha256, &[], bytes);
    bytes.get(..128).map(|padded| pss::salt(Hash::Sha256, padded, 1024));
    BatchShard::from_bytes(bytes).is_ok()
        | fuzzing::has_key(bytes)
        | (biprime_net::count_records(bytes, 3) > 0)
}

fn expect_one_encoding<M: Message>(bytes: &[u8], shape: M::Shape<'_>) {
    if let Ok(message) = M::decode(bytes, shape) {
        assert_eq!(*message.encode(), bytes, "a message has one encoding");
    }
}

/// The first byte says who gets the rest.
pub fn star(bytes: &[u8]) -> bool {
    let Some((role, stream)) = bytes.split_first() else { return false };
    let role =
        [Role::Coordinator, Role::Relay, Role::Party, Role::RelayedParty][usize::from(role % 4)];
    let keys = [1, 2, 3].map(|seed| SigningKey::new(&Seed::from_bytes([seed; 32])));
    fuzzing::joins(role, keys, stream)
}
