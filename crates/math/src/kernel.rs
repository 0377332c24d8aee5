//! The choice between the vector code and the portable code.

use std::fmt;
use std::sync::OnceLock;

/// The code that runs exponentiations and trial division. All kernels give identical results.
///
/// The vector kernel can be had only on a processor that runs it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Kernel(pub(crate) Kind);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Ifma,
}

impl Kernel {
    /// The kernel that runs on any processor.
    pub const PORTABLE: Self = Self(Kind::Portable);

    /// The vector kernel, if this processor has AVX-512 IFMA.
    pub fn vector() -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512ifma") {
            return Some(Self(Kind::Ifma));
        }
        None
    }

    /// The fastest kernel, or the portable one if `BIPRIME_PORTABLE` is set to anything but 0.
    pub fn chosen() -> Self {
        static CHOSEN: OnceLock<Kernel> = OnceLock::new();
        *CHOSEN.get_or_init(|| match std::env::var_os("BIPRIME_PORTABLE") {
            Some(value) if !value.is_empty() && value != "0" => Self::PORTABLE,
            _ => Self::vector().unwrap_or(Self::PORTABLE),
        })
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.0 {
            Kind::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Kind::Ifma => "avx512-ifma",
        })
    }
}
