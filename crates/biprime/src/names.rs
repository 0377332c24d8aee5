//! Choices that have a fixed name on the command line and in files.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

macro_rules! named {
    ($(#[$about:meta])* $type:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $type {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl $type {
            /// The name of every choice.
            pub const NAMES: &[&str] = &[$($name),*];
        }

        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(match self { $(Self::$variant => $name,)* })
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(Error::input(format!("'{name}' is not one of {}", Self::NAMES.join(", ")))),
                }
            }
        }
    };
}

named! {
    /// How the parties multiply secret numbers.
    Protocol {
        /// The fastest that withstands one party fewer than the quorum.
        #[default]
        Auto = "auto",
        /// Replicated sharing: a quorum of 2 to 4 against cheaters, and 2 of 3 against curious parties.
        Replicated = "replicated",
        /// Shamir sharing, against curious parties only: 3 to 64 parties and a quorum of at most half, rounded up.
        Shamir = "shamir",
        /// Oblivious transfer, which needs no honest majority: two parties against a cheater, and 2 to 16 with any quorum against curious parties.
        Ot = "ot",
        /// Threshold lattice encryption, which needs no honest majority: a key for 2 to 64 curious parties with any quorum, or a modulus among up to 4,096.
        Lattice = "lattice",
    }
}

named! {
    /// What a corrupt party is assumed to do.
    Security {
        /// It may send anything. The others then stop, or get a right result.
        #[default]
        Active = "active",
        /// It follows the protocol, and tries to learn from what it sees.
        Passive = "passive",
        /// One of four may send anything, and cannot even stop the others. For tests of chosen factors only.
        Robust = "robust",
    }
}

named! {
    /// How the parties tell that a modulus is the product of two primes.
    Test {
        /// The fastest for the protocol.
        #[default]
        Auto = "auto",
        /// The distributed Miller-Rabin test.
        MillerRabin = "miller-rabin",
        /// The test of Boneh and Franklin.
        BonehFranklin = "boneh-franklin",
    }
}

named! {
    /// A form of the Miller-Rabin test.
    Form {
        /// For each long product the faster of the next two, by the parties and their latency.
        #[default]
        Auto = "auto",
        /// Long products as trees: the fewest multiplications.
        Tree = "tree",
        /// Long products in three rounds, however many parties there are.
        ConstantRound = "constant-round",
        /// A constant number of multiplications once the modulus is known. Each iteration rejects
        /// three biprimes in four, and reveals the factors of what it rejects. Passive only.
        Preprocessed = "preprocessed",
    }
}

named! {
    /// The one job of a key.
    Usage {
        /// Signatures.
        #[default]
        Sign = "sign",
        /// Decryption with OAEP.
        Decrypt = "decrypt",
        /// Paillier decryption.
        Paillier = "paillier",
    }
}

named! {
    /// A hash function.
    Hash {
        /// SHA-1, in which collisions can be found. Only for old systems that accept nothing else.
        Sha1 = "sha1",
        /// SHA-224.
        Sha224 = "sha224",
        /// SHA-256.
        #[default]
        Sha256 = "sha256",
        /// SHA-384.
        Sha384 = "sha384",
        /// SHA-512.
        Sha512 = "sha512",
    }
}

named! {
    /// The padding of a signature.
    Padding {
        /// PKCS #1 v1.5.
        #[default]
        Pkcs1 = "pkcs1",
        /// PSS.
        Pss = "pss",
    }
}

named! {
    /// The algorithm of a token.
    Algorithm {
        /// PKCS #1 v1.5 with SHA-256.
        #[default]
        Rs256 = "RS256",
        /// PKCS #1 v1.5 with SHA-384.
        Rs384 = "RS384",
        /// PKCS #1 v1.5 with SHA-512.
        Rs512 = "RS512",
        /// PSS with SHA-256.
        Ps256 = "PS256",
        /// PSS with SHA-384.
        Ps384 = "PS384",
        /// PSS with SHA-512.
        Ps512 = "PS512",
    }
}

named! {
    /// A form of a public key.
    KeyFormat {
        /// SubjectPublicKeyInfo in PEM.
        #[default]
        Pem = "pem",
        /// The same in DER.
        Der = "der",
        /// A JSON Web Key.
        Jwk = "jwk",
        /// A set of one JSON Web Key.
        Jwks = "jwks",
        /// A line of OpenSSH's.
        Ssh = "ssh",
        /// python-paillier's JSON.
        Paillier = "paillier",
        /// biprime's own key record, as in `key.json`.
        Record = "record",
    }
}

named! {
    /// What a certificate is for.
    Profile {
        /// A TLS server.
        #[default]
        Server = "server",
        /// A TLS client.
        Client = "client",
        /// Another authority.
        Intermediate = "intermediate",
        /// Signing code.
        Code = "code",
    }
}

named! {
    /// Why a certificate is revoked.
    Reason {
        /// No reason is given.
        #[default]
        Unspecified = "unspecified",
        /// Its key is known to others.
        KeyCompromise = "key-compromise",
        /// It is an authority's, whose key is known to others.
        CaCompromise = "ca-compromise",
        /// Another has replaced it.
        Superseded = "superseded",
        /// It is no longer needed.
        Ceased = "ceased",
    }
}

named! {
    /// An operation on two vectors, element by element. Results wrap around, as those of `i64` do.
    Operation {
        /// x + y.
        #[default]
        Add = "add",
        /// x - y.
        Subtract = "subtract",
        /// x times y.
        Multiply = "multiply",
        /// x / y, rounded down, or 0 where y is 0.
        Divide = "divide",
        /// 1 where x < y, and else 0.
        Less = "less",
        /// 1 where x = y, and else 0.
        Equal = "equal",
    }
}

impl Reason {
    /// RFC 5280, section 5.3.1.
    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Unspecified => 0,
            Self::KeyCompromise => 1,
            Self::CaCompromise => 2,
            Self::Superseded => 4,
            Self::Ceased => 5,
        }
    }
}

impl Hash {
    /// The bytes in a digest.
    pub fn length(self) -> usize {
        self.function().length()
    }

    pub(crate) fn function(self) -> biprime_threshold::Hash {
        use biprime_threshold::Hash as Function;
        match self {
            Self::Sha1 => Function::Sha1,
            Self::Sha224 => Function::Sha224,
            Self::Sha256 => Function::Sha256,
            Self::Sha384 => Function::Sha384,
            Self::Sha512 => Function::Sha512,
        }
    }
}
