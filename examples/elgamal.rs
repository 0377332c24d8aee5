//! A discrete-logarithm key that nobody holds, and ElGamal decryption with it, by scheme 3 of Ohara,
//! Watanabe, Iwamoto and Ohta. Run it with `cargo run --release --example elgamal`.

use std::error::Error;

use biprime_compute::power::Base;
use biprime_compute::{Modular, Trio};
use biprime_math::{Kernel, Nat, Ring, Vector};
use biprime_session::{Numbers, Party, Session, Simulator};

/// A group from `openssl genpkey -genparam -algorithm DSA`, with 3072 and 256 bits.
const PRIME: &str = "\
    e04f5fbf7615a0127d77576744487cf5fe7a1b84717df58a5e919f9605ec9c15057fd2de93c19a9a64e89d31e4f3\
    8e9e15c7e424d1283b7f9a69b2d411ae7c6d5b74f7e484636c5706eda02ca182e98b52177d050a3a551bc7403d31\
    0e27d3a43850fb1e406a7b704df7f4ed7c8d780084d3d3ad15245ffbcddbc5b27dde38ab86465bc9788bd002a066\
    3f37c1aeb987a19b4bf74e28b4f1a9884394dbd1e6b1fd32f8633a1eb68ce0d7eb50e0d188e18046ca662d3d2d1e\
    4e1eef348de8c8e520da15188eae560bb19342af5974631b829561194ad426100cb56c852b5a9bc02c0e6eed00fc\
    e77c8ab4c801966f61bb97ddae59a882c9c9db1e6d41d3504794856cc45ad6e438856cdef2dbda1658a17f3a4535\
    d7b47e319966121454c98ed9d57c43cb5c0e04959d73199a405a2ff4516767f6e398e41250b91ea954486d8206cf\
    9cf10b9451c62e3b128c646e85ba121cd7892c3ce478cf094b54f70d701e5a1094122968526ed0ec0f498cc12cdb\
    634c660c9dd829d4958e6be2348e4c07";
const ORDER: &str = "841bcb7a824df4bb1daf0b81246df4ec1de5d3fc4a4877cf1fc9061daf8993f9";

const MESSAGE: &[u8] = b"a session key of thirty-two byte";

fn main() -> Result<(), Box<dyn Error>> {
    let prime = &number(PRIME)?;
    let order = &number(ORDER)?;
    let cofactor = prime.div_rem_vartime(order).0;
    let generator = &Kernel::chosen().power(&Nat::from(2), &cofactor, prime);
    let run = Simulator::new(3)?.run(|session| party(session, [prime, order, generator]));
    let plaintext = run.outputs()?.remove(0);
    println!("decrypted: {}", String::from_utf8_lossy(&plaintext.to_be_bytes_vartime()));
    Ok(())
}

async fn party(
    session: Session,
    [prime, order, generator]: [&Nat; 3],
) -> biprime_session::Result<Nat> {
    let trio = Trio::start(&session).await?;
    let field = Ring::new(prime);
    let base = |value: &Nat| {
        Base::in_subgroup(value, prime, order).map_err(|why| session.blame(session.others(), why))
    };

    // The key is three random components, and only its power is opened.
    let key = Modular::random(&trio, &Ring::new(order), 1);
    let public = base(generator)?.raise(&key).await?.open().await?.get(0);

    // Anyone can encrypt to that. Here the first party does.
    let step = session.step("ciphertext");
    let sender = Party::at(0);
    let ciphertext = if session.me() == sender {
        let nonce = step.rng().below(order);
        let [ephemeral, mask] =
            [generator, &public].map(|base| Kernel::chosen().power(base, &nonce, prime));
        let masked = field.product(&Nat::from_be_bytes(MESSAGE), &mask);
        let ciphertext = Vector::from_nats(field.width(), [&ephemeral, &masked]);
        step.broadcast(&ciphertext);
        ciphertext
    } else {
        step.receive_broadcast(sender, Numbers { len: 2, below: prime }).await?
    };

    // A ciphertext's base is the sender's choice, so it is checked like any other.
    let ephemeral = ciphertext.get(0);
    let ephemeral = base(&ephemeral)?;
    let negated =
        key.affine(&order.checked_sub(&Nat::from(1)).expect("it is a prime"), &Nat::from(0));
    let inverse_mask = ephemeral.raise(&negated).await?;
    Ok(inverse_mask.affine(&ciphertext.get(1), &Nat::from(0)).open().await?.get(0))
}

fn number(digits: &str) -> Result<Nat, Box<dyn Error>> {
    Ok(Nat::from_be_bytes(&base16ct::lower::decode_vec(digits).map_err(|cause| cause.to_string())?))
}
