//! The choice of instructions for a field's slices and transforms.

use std::sync::OnceLock;

#[cfg(target_arch = "x86_64")]
use super::float::{Avx2, Avx512};

/// All paths give identical results.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Path {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
}

impl Path {
    /// The paths that this processor runs, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let paths = [
            Some(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Self::Avx512),
        ];
        paths.into_iter().flatten()
    }

    /// The fastest path, or the portable one if `BIPRIME_PORTABLE` is set to anything but 0.
    pub fn chosen() -> Self {
        static CHOSEN: OnceLock<Path> = OnceLock::new();
        *CHOSEN.get_or_init(|| match std::env::var_os("BIPRIME_PORTABLE") {
            Some(value) if !value.is_empty() && value != "0" => Self::Portable,
            _ => Self::available().last().unwrap_or(Self::Portable),
        })
    }
}

/// Calls a function of `float` with the field's `Modulus` and the given arguments, compiled for
/// the field's path. On the portable path, evaluates the expression after `else` instead.
macro_rules! vectorised {
    ($field:expr, $module:ident::$function:ident($($argument:expr),*), else $portable:expr) => {{
        use $crate::ntt::path::Path;
        #[cfg(target_arch = "x86_64")]
        use $crate::ntt::float::{Modulus, $module::$function};
        match $field.path {
            Path::Portable => $portable,
            #[cfg(target_arch = "x86_64")]
            Path::Avx2(lanes) => lanes.run(
                #[inline(always)]
                || $function(Modulus::new(lanes, $field.prime()), $($argument),*),
            ),
            #[cfg(target_arch = "x86_64")]
            Path::Avx512(lanes) => lanes.run(
                #[inline(always)]
                || $function(Modulus::new(lanes, $field.prime()), $($argument),*),
            ),
        }
    }};
}
pub(super) use vectorised;
