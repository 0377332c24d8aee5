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
        if is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512ifma")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("bmi2")
        {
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

    /// Runs plain loops as compiled for this kernel's registers. Only what is inlined gains, so
    /// `work` and what it calls must be marked `#[inline(always)]`.
    #[inline]
    pub fn vectorised<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi2")]
        fn wide<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        match self.0 {
            Kind::Portable => work(),
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            // SAFETY: `Kernel::vector` makes this kind only where the instructions exist.
            Kind::Ifma => unsafe { wide(work) },
        }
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
