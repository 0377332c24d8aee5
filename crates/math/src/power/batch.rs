//! Cutting a batch into groups that fill the lanes, and choosing the arithmetic of each.

use rayon::prelude::*;

use super::ladder::Arithmetic;
#[cfg(target_arch = "x86_64")]
use super::narrow::Narrow;
use super::scalar::{Loops, Scalar};
use crate::Nat;
use crate::kernel::{Kernel, Kind};

/// What is to be done with each `Job` of a batch.
pub(super) trait Work<Job>: Sync {
    type Output: Send;

    fn modulus<'a>(&'a self, job: &'a Job) -> &'a Nat;

    /// Does the `jobs`, one in each lane of `arithmetic`.
    fn run(&self, arithmetic: impl Arithmetic, jobs: &[Job]) -> Vec<Self::Output>;

    /// Does eight `jobs`.
    ///
    /// # Safety
    /// The processor must have AVX-512 IFMA.
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    unsafe fn run_ifma(&self, jobs: &[Job; 8]) -> [Self::Output; 8];
}

impl Kernel {
    /// Does the `jobs` on all threads.
    pub(super) fn batch<Job: Copy + Sync, W: Work<Job>>(
        self,
        work: &W,
        jobs: &[Job],
    ) -> Vec<W::Output> {
        let (lanes, fewest) = self.lanes_and_fewest_jobs();
        let left_over = jobs.len() % lanes;
        let singles = if left_over < fewest { left_over } else { 0 };
        let (grouped, single) = jobs.split_at(jobs.len() - singles);
        let groups: Vec<&[Job]> = grouped.chunks(lanes).chain(single.chunks(1)).collect();
        groups.par_iter().with_max_len(1).flat_map_iter(|group| self.group(work, group)).collect()
    }

    /// The lanes, and the fewest jobs that they finish sooner than scalar code does one by one.
    fn lanes_and_fewest_jobs(self) -> (usize, usize) {
        match self.0 {
            Kind::Plain | Kind::Portable => (1, 1),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(_) => (4, 3),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(_) => (8, 5),
            #[cfg(target_arch = "x86_64")]
            Kind::Ifma => (8, 2),
        }
    }

    fn group<Job: Copy, W: Work<Job>>(self, work: &W, jobs: &[Job]) -> Vec<W::Output> {
        let moduli: Vec<&Nat> = jobs.iter().map(|job| work.modulus(job)).collect();
        match (self.0, jobs.len()) {
            #[cfg(target_arch = "x86_64")]
            (Kind::Avx2(registers), 2..) => work.run(Narrow::new(registers, moduli), jobs),
            #[cfg(target_arch = "x86_64")]
            (Kind::Avx512(registers), 2..) => work.run(Narrow::new(registers, moduli), jobs),
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            (Kind::Ifma, 2..) => {
                let filled_up = std::array::from_fn(|lane| jobs[lane % jobs.len()]);
                // SAFETY: `Kernel::available` makes this kind only where the instructions exist.
                let results = unsafe { work.run_ifma(&filled_up) };
                results.into_iter().take(jobs.len()).collect()
            }
            (kind, _) => {
                let assembly = Loops::assembly().filter(|_| kind != Kind::Plain);
                work.run(Scalar::new(assembly.unwrap_or(Loops::PLAIN), moduli[0]), jobs)
            }
        }
    }
}
