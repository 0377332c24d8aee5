//! PEM, as people save it.

use pem::{EncodeConfig, LineEnding, Pem};

use super::text;
use crate::error::{ErrorReason, Result};

/// The first PEM block whose label ends with `label`, or the bytes themselves if they are no PEM.
pub fn decode(bytes: &[u8], label: &str) -> Result<Vec<u8>> {
    let text = text::decode(bytes);
    if !text.contains("-----BEGIN") {
        return Ok(bytes.to_vec());
    }
    let blocks = pem::parse_many(&*text).unwrap_or_default();
    match (blocks.iter().find(|block| block.tag().ends_with(label)), blocks.first()) {
        (Some(block), _) => Ok(block.contents().to_vec()),
        (None, Some(other)) => Err(ErrorReason::WrongKindOfFile
            .error(format!("this holds a {:.40}, not a {label}", other.tag()))),
        (None, None) => Err(ErrorReason::Damaged.error("this PEM file is damaged")),
    }
}

/// The contents of every block whose label is `label`.
pub fn decode_all(bytes: &[u8], label: &str) -> Vec<Vec<u8>> {
    let blocks = pem::parse_many(&*text::decode(bytes)).unwrap_or_default();
    blocks.into_iter().filter(|block| block.tag() == label).map(Pem::into_contents).collect()
}

/// For public data only: `pkcs8` writes private keys, in constant time.
pub fn encode(label: &str, der: &[u8]) -> String {
    pem::encode_config(&Pem::new(label, der), EncodeConfig::new().set_line_ending(LineEnding::LF))
}
