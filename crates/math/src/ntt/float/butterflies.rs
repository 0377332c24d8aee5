//! The steps of the transform, and the bounds that keep them exact.
//!
//! Roots are below p/2. So a number up to b·p may be multiplied by one if b ≤ 4, and the product
//! is at most (1/2 + b/8)·p. Bounds below are in units of p.

use super::Modulus;
use super::lanes::Lanes;

impl<L: Lanes> Modulus<L> {
    /// One layer forward: (x + root·y, x − root·y). It takes the bound b to 9b/8 + 1/2.
    #[inline(always)]
    pub fn split(self, [x, y]: [L::Vector; 2], root: L::Vector) -> [L::Vector; 2] {
        let product = self.mul(y, root);
        [self.lanes.add(x, product), self.lanes.sub(x, product)]
    }

    /// One layer back, by the root of the mirror image: (x + y, (y − x)·root). From the bound
    /// b ≤ 2, the first result is at most 2b and the second at most 1.
    #[inline(always)]
    pub fn join(self, [x, y]: [L::Vector; 2], root: L::Vector) -> [L::Vector; 2] {
        [self.lanes.add(x, y), self.mul(self.lanes.sub(y, x), root)]
    }

    /// Two layers forward. The bound 2.2 is kept: the first layer gives 1.3 where `a` went in and
    /// 3 elsewhere, and the second 1.3 + 1/2 + 3/8.
    #[inline(always)]
    pub fn split_twice(
        self,
        [a, b, c, d]: [L::Vector; 4],
        [whole, low, high]: [L::Vector; 3],
    ) -> [L::Vector; 4] {
        let [a, c] = self.split([self.reduce(a), c], whole);
        let [b, d] = self.split([b, d], whole);
        let [a, b] = self.split([a, b], low);
        let [c, d] = self.split([c, d], high);
        [a, b, c, d]
    }

    /// Two layers back. From the bound 1, the first two results are at most 4, the others 1.
    #[inline(always)]
    pub fn join_twice(
        self,
        [a, b, c, d]: [L::Vector; 4],
        [whole, low, high]: [L::Vector; 3],
    ) -> [L::Vector; 4] {
        let [a, b] = self.join([a, b], low);
        let [c, d] = self.join([c, d], high);
        let [a, c] = self.join([a, c], whole);
        let [b, d] = self.join([b, d], whole);
        [a, b, c, d]
    }
}
