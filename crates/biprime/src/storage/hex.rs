//! Bytes and hashes in hexadecimal.

use biprime_math::Nat;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

pub fn sha256_hex(bytes: &[u8]) -> String {
    base16ct::lower::encode_string(&Sha256::digest(bytes))
}

/// Bytes in hexadecimal, converted in constant time.
#[derive(Clone)]
pub struct Hex(pub Zeroizing<Vec<u8>>);

impl Hex {
    /// A public number, without leading zeros.
    pub fn public(number: &Nat) -> Self {
        Self(number.to_be_bytes_vartime())
    }

    pub fn bytes(bytes: &[u8]) -> Self {
        Self(bytes.to_vec().into())
    }

    pub fn number(&self) -> Nat {
        Nat::from_be_bytes(&self.0)
    }
}

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&Zeroizing::new(base16ct::lower::encode_string(&self.0)))
    }
}

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = Zeroizing::<String>::deserialize(deserializer)?;
        let bytes = base16ct::mixed::decode_vec(&*digits).map_err(D::Error::custom)?;
        Ok(Self(Zeroizing::new(bytes)))
    }
}
