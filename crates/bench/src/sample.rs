//! Repeated measurements of one quantity.

use std::time::Instant;

#[derive(Default)]
pub struct Sample(Vec<f64>);

impl Sample {
    pub fn push(&mut self, value: f64) {
        self.0.push(value);
    }

    /// Runs `work`, and adds the seconds that it took for each of `units`.
    pub fn time<T>(&mut self, units: usize, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.push(start.elapsed().as_secs_f64() / units as f64);
        result
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// The standard error of the mean.
    pub fn error(&self) -> f64 {
        let mean = self.mean();
        let count = self.0.len() as f64;
        let squares: f64 = self.0.iter().map(|value| (value - mean).powi(2)).sum();
        (squares / (count - 1.0).max(1.0) / count).sqrt()
    }

    /// The value at `x` of the least-squares line of these values over `xs`.
    pub fn at(&self, xs: &Self, x: f64) -> f64 {
        let mean_x = xs.mean();
        let mean_y = self.mean();
        let covariance: f64 =
            xs.0.iter().zip(&self.0).map(|(x, y)| (x - mean_x) * (y - mean_y)).sum();
        let variance: f64 = xs.0.iter().map(|x| (x - mean_x).powi(2)).sum();
        let fitted = mean_y + (x - mean_x) * covariance / variance;
        // A line through a few noisy points can end anywhere.
        if self.0.len() >= 5 && fitted > 0.0 && fitted.is_finite() { fitted } else { mean_y }
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() as f64 * share) as usize).min(sorted.len() - 1)]
    }

    /// With every value above `limit` lowered to it.
    pub fn capped(&self, limit: f64) -> Self {
        Self(self.0.iter().map(|value| value.min(limit)).collect())
    }

    /// Welch's t: how many standard errors lie between the two means.
    pub fn distance_to(&self, other: &Self) -> f64 {
        (self.mean() - other.mean()).abs() / self.error().hypot(other.error())
    }

    pub fn max(&self) -> f64 {
        self.0.iter().copied().fold(0.0, f64::max)
    }
}
