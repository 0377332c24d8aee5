//! The signature padding of PKCS #1 v1.5: RFC 8017, section 9.2.

use crate::Hash;

/// The padded message of `length` bytes for `digest`, unless the modulus is too short for it.
pub fn pad(hash: Hash, digest: &[u8], length: usize) -> Option<Vec<u8>> {
    let info = digest_info(hash, digest);
    let filler = length.checked_sub(info.len() + 3).filter(|&filler| filler >= 8)?;
    Some([&[0, 1][..], &vec![0xff; filler], &[0], &info].concat())
}

/// The DER of `SEQUENCE { SEQUENCE { algorithm, NULL }, OCTET STRING digest }`.
pub fn digest_info(hash: Hash, digest: &[u8]) -> Vec<u8> {
    let nist = |number: u8| vec![0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04, 0x02, number];
    let identifier = match hash {
        Hash::Sha1 => vec![0x2b, 0x0e, 0x03, 0x02, 0x1a],
        Hash::Sha224 => nist(4),
        Hash::Sha256 => nist(1),
        Hash::Sha384 => nist(2),
        Hash::Sha512 => nist(3),
    };
    // Every length is below 128, and so takes one byte.
    let element = |tag: u8, content: &[u8]| [&[tag, content.len() as u8], content].concat();
    let algorithm = element(0x30, &[element(0x06, &identifier), element(0x05, &[])].concat());
    element(0x30, &[algorithm, element(0x04, digest)].concat())
}
