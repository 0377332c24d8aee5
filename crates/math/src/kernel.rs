//! The choice between the vector code and the portable code.

use std::fmt;
use std::sync::OnceLock;

#[cfg(target_arch = "x86_64")]
use crate::registers::{Avx2, Avx512, Registers};

/// The code that runs exponentiations and trial division. All kernels give identical results.
///
/// A vector kernel can be had only on a processor that runs it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Kernel(pub(crate) Kind);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    /// As `Portable` is on a processor for which we have no assembly.
    Plain,
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    /// Has all that `Avx512` has.
    #[cfg(target_arch = "x86_64")]
    Ifma,
}

impl Kernel {
    /// The kernel that runs on any processor. It is scalar, and uses ADX where that exists.
    pub const PORTABLE: Self = Self(Kind::Portable);

    /// Every kernel that this processor runs, from the slowest, in plain Rust, to the fastest.
    pub fn available() -> Vec<Self> {
        let kinds = [
            Some(Kind::Plain),
            Some(Kind::Portable),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Kind::Avx2),
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Kind::Avx512),
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().and(is_x86_feature_detected!("avx512ifma").then_some(Kind::Ifma)),
        ];
        kinds.into_iter().flatten().map(Self).collect()
    }

    /// The fastest vector kernel, if this processor has at least AVX2.
    pub fn vector() -> Option<Self> {
        Self::available().pop().filter(|&fastest| fastest != Self::PORTABLE)
    }

    /// The fastest kernel, unless `BIPRIME_KERNEL` names a slower one that this processor runs, or
    /// `BIPRIME_PORTABLE` is set to anything but 0.
    pub fn chosen() -> Self {
        static CHOSEN: OnceLock<Kernel> = OnceLock::new();
        *CHOSEN.get_or_init(|| match std::env::var_os("BIPRIME_PORTABLE") {
            Some(value) if !value.is_empty() && value != "0" => Self::PORTABLE,
            _ => Self::named().ok().flatten().or(Self::vector()).unwrap_or(Self::PORTABLE),
        })
    }

    /// The kernel that `BIPRIME_KERNEL` names, if it is set; or else what is wrong with that name.
    pub fn named() -> Result<Option<Self>, String> {
        let Some(name) = std::env::var_os("BIPRIME_KERNEL").filter(|name| !name.is_empty()) else {
            return Ok(None);
        };
        let found = Self::available().into_iter().find(|kernel| name == *kernel.to_string());
        found.map(Some).ok_or_else(|| {
            let names = Vec::from_iter(Self::available().iter().map(Self::to_string));
            format!("BIPRIME_KERNEL is {name:?}, but this processor runs only {}", names.join(", "))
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
            Kind::Plain | Kind::Portable => work(),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(registers) => registers.run(work),
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            // SAFETY: `Kernel::available` makes these kinds only where the instructions exist.
            Kind::Avx512(_) | Kind::Ifma => unsafe { wide(work) },
        }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self.0 {
            Kind::Plain => "plain",
            Kind::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Kind::Ifma => "avx512-ifma",
        })
    }
}
