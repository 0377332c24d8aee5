//! Which code does the arithmetic.

use biprime_math::Kernel;

use crate::error::{ErrorReason, Result};

/// The name of the kernel that exponentiates: the fastest that this processor runs, unless the variable
/// `BIPRIME_KERNEL` names another. A name that it does not run is an error here, and ignored elsewhere.
pub fn kernel() -> Result<String> {
    Kernel::named().map_err(|fault| ErrorReason::Unsupported.error(fault))?;
    Ok(Kernel::chosen().to_string())
}
