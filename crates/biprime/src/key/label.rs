//! What a key store calls a key.

use crate::error::{ErrorReason, Result};

pub const DEFAULT: &str = "biprime";

/// As much as a PKCS #11 token has room for.
const MAX_LABEL: usize = 32;

pub fn checked(label: &str) -> Result<String> {
    if !(1..=MAX_LABEL).contains(&label.len())
        || label != label.trim()
        || label.contains(char::is_control)
    {
        return Err(ErrorReason::InvalidInput
            .error(format!("a label must be 1 to {MAX_LABEL} bytes of text on one line")));
    }
    Ok(label.into())
}
