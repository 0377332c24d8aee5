//! Encryption by a passphrase, as in PKCS #5: which schemes are read, and at what cost. A scheme
//! is judged before the user is asked for anything.

use der::asn1::OctetStringRef;
use der::{self, ErrorKind};
use pkcs8::pkcs5::pbes2;
use pkcs8::{AlgorithmIdentifierRef, ObjectIdentifier};
use pkcs12::pbe_params::Pkcs12PbeParams;

use crate::error::{Error, ErrorReason, Result};
use crate::storage::encryption::Passphrases;

/// Blocks of 128 bytes, which make 1 GiB.
const MAX_SCRYPT_BLOCKS: u128 = 1 << 23;

/// The two old schemes that are read in PKCS #12.
const LEGACY: [ObjectIdentifier; 2] = [
    pkcs12::PKCS_12_PBE_WITH_SHAAND3_KEY_TRIPLE_DES_CBC,
    pkcs12::PKCS_12_PBEWITH_SHAAND40_BIT_RC2_CBC,
];

/// As OpenSSL's options spell them. Any other is shown by its number.
const NAMES: [(&str, &str); 20] = [
    ("1.2.840.113549.1.5.1", "PBE-MD2-DES"),
    ("1.2.840.113549.1.5.3", "PBE-MD5-DES"),
    ("1.2.840.113549.1.5.4", "PBE-MD2-RC2-64"),
    ("1.2.840.113549.1.5.6", "PBE-MD5-RC2-64"),
    ("1.2.840.113549.1.5.10", "PBE-SHA1-DES"),
    ("1.2.840.113549.1.5.11", "PBE-SHA1-RC2-64"),
    ("1.2.840.113549.1.5.14", "PBMAC1"),
    ("1.2.840.113549.1.12.1.1", "PBE-SHA1-RC4-128"),
    ("1.2.840.113549.1.12.1.2", "PBE-SHA1-RC4-40"),
    ("1.2.840.113549.1.12.1.3", "PBE-SHA1-3DES"),
    ("1.2.840.113549.1.12.1.4", "PBE-SHA1-2DES"),
    ("1.2.840.113549.1.12.1.5", "PBE-SHA1-RC2-128"),
    ("1.2.840.113549.1.12.1.6", "PBE-SHA1-RC2-40"),
    ("1.2.840.113549.2.5", "MD5"),
    ("1.2.840.113549.2.6", "hmacWithMD5"),
    ("1.2.840.113549.3.2", "RC2-CBC"),
    ("1.3.14.3.2.7", "DES-CBC"),
    ("1.2.392.200011.61.1.1.1.2", "CAMELLIA-128-CBC"),
    ("1.2.392.200011.61.1.1.1.3", "CAMELLIA-192-CBC"),
    ("1.2.392.200011.61.1.1.1.4", "CAMELLIA-256-CBC"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    Pkcs8,
    Pkcs12,
}

impl Container {
    /// That of PKCS #12 is its library's own, and holds for each of a file's parts.
    fn max_iterations(self) -> i64 {
        match self {
            Self::Pkcs8 => 20_000_000,
            Self::Pkcs12 => 1_000_000,
        }
    }

    pub fn check_iterations(self, count: impl Into<i64>) -> Result<()> {
        match count.into() {
            ..1 => Err(invalid()),
            count if count > self.max_iterations() => Err(self.too_costly()),
            _ => Ok(()),
        }
    }

    pub fn too_costly(self) -> Error {
        ErrorReason::OverLimit.error(match self {
            Self::Pkcs8 => {
                "its passphrase would take over 1 GiB, or 20 million iterations, to stretch"
            }
            Self::Pkcs12 => {
                "its passphrase would take over a million iterations for one part, or 10 million \
                 in all, to stretch"
            }
        })
    }

    pub fn unsupported(self, algorithm: ObjectIdentifier) -> Error {
        let oid = algorithm.to_string();
        let name = NAMES.iter().find(|known| known.0 == oid).map_or(&*oid, |known| known.1);
        let command = match self {
            Self::Pkcs8 => "openssl pkcs8 -topk8 -provider legacy -provider default",
            Self::Pkcs12 => "openssl pkcs12 -legacy -nocerts",
        };
        ErrorReason::Unsupported.error(format!(
            "this is protected with {name}, which is not supported; convert it with `{command}`"
        ))
    }
}

pub fn check(scheme: AlgorithmIdentifierRef, container: Container) -> Result<()> {
    if container == Container::Pkcs12 && LEGACY.contains(&scheme.oid) {
        let parameters = scheme.parameters.and_then(|any| any.decode_as::<Pkcs12PbeParams>().ok());
        return container.check_iterations(parameters.ok_or_else(invalid)?.iterations);
    } else if scheme.oid != pbes2::PBES2_OID {
        return Err(container.unsupported(scheme.oid));
    }
    let parameters = scheme.parameters.ok_or_else(invalid)?;
    let steps: Vec<AlgorithmIdentifierRef> = parameters.decode_as().map_err(|_| invalid())?;
    let [_stretching, cipher] = steps[..] else { return Err(invalid()) };
    let iv = cipher.parameters.and_then(|any| any.decode_as::<&OctetStringRef>().ok());
    match iv {
        None => return Err(container.unsupported(cipher.oid)),
        // The library panics on this.
        Some(iv) if iv.as_bytes().len() < 8 => return Err(invalid()),
        Some(_) => {}
    }
    let explain = |cause: der::Error| match cause.kind() {
        ErrorKind::OidUnknown { oid } => container.unsupported(oid),
        _ => invalid(),
    };
    let stretching = pbes2::Parameters::try_from(parameters).map_err(explain)?.kdf;
    if let Some(scrypt) = stretching.scrypt() {
        let lanes = u128::from(scrypt.block_size) * u128::from(scrypt.parallelization);
        if lanes * u128::from(scrypt.cost_parameter) > MAX_SCRYPT_BLOCKS {
            return Err(container.too_costly());
        }
    }
    stretching.pbkdf2().map_or(Ok(()), |pbkdf2| container.check_iterations(pbkdf2.iteration_count))
}

/// What `decrypt` gives for the empty passphrase, which no user can give, or else for the right one.
pub fn open<T>(
    passphrases: &Passphrases,
    name: &str,
    decrypt: impl Fn(&str) -> Result<Option<T>>,
) -> Result<T> {
    decrypt("")?.map_or_else(|| passphrases.try_each(name, &decrypt), Ok)
}

pub fn invalid() -> Error {
    ErrorReason::Damaged.error("the parameters of its encryption are damaged, or are not supported")
}
