//! Products of long shared integers, by Beaver's method modulo each bucket. The coordinator learns
//! each product plus the parties' masks.
//!
//! The triples are those of Chen et al., "Diogenes: Lightweight Scalable RSA Modulus Generation
//! with a Dishonest Majority". See "Messages" in `docs/protocols/lattice.md`.

use biprime_math::{Nat, Vector};
use biprime_session::Result;
use biprime_session::star::{Hub, Reply, Spoke};

use crate::{Buckets, Runs, Totals, Triples};

/// One batch of products, by one run of triples for each bucket. Two rounds.
pub struct Products<'a> {
    /// The products are known modulo these.
    pub buckets: &'a Buckets,
    /// How many products there are.
    pub len: usize,
    /// The names of the two rounds.
    pub steps: [&'static str; 2],
}

impl Products<'_> {
    /// The shape of the first round's messages and reply.
    pub fn masked(&self) -> Runs {
        Runs::each(self.buckets.rings(), 2 * self.len)
    }

    /// The shape of the second round's messages.
    pub fn shares(&self) -> Runs {
        Runs::each(self.buckets.rings(), self.len)
    }

    /// A party's first message: x_i − a_i and y_i − b_i, modulo each bucket.
    pub fn mask(triples: &[Triples], x: &Vector, y: &Vector) -> Vec<Vector> {
        triples.iter().map(|triples| triples.mask(x, y)).collect()
    }

    /// A party's second message: e·b_i + d·a_i − z_i modulo each bucket, for the `opened` e = x − a
    /// and d = y − b, plus its `mask` if it has one.
    pub fn share(triples: &[Triples], opened: &[Vector], mask: Option<&Vector>) -> Vec<Vector> {
        let share = |(triples, opened): (&Triples, _)| {
            let mut share = triples.multiply(opened);
            mask.inspect(|mask| triples.ring.add(&mut share, &triples.ring.reduce(mask)));
            share
        };
        triples.iter().zip(opened).map(share).collect()
    }

    /// A party's side. Returns the last reply, which is up to the caller of [`Self::coordinate`].
    pub async fn take_part(
        &self,
        spoke: &mut impl Spoke,
        triples: &[Triples],
        [x, y]: [&Vector; 2],
        mask: Option<&Vector>,
    ) -> Result<Reply> {
        let own = Runs::encode(&Self::mask(triples, x, y));
        let opened = self.masked().open(spoke, self.steps[0], own).await?;
        spoke.round(self.steps[1], Runs::encode(&Self::share(triples, &opened, mask))).await
    }

    /// The coordinator's side, with `public` shares of x and y. Returns the residues of xy plus
    /// the masks. The caller announces next.
    ///
    /// It adds its public shares to the first messages, and announces e = x − a and d = y − b. The
    /// result is e·d + w plus the sum of the second messages.
    pub async fn coordinate(
        &self,
        hub: &mut impl Hub,
        totals: &[Totals],
        public: [&Nat; 2],
    ) -> Result<Vec<Vector>> {
        let mut opened = self.masked().sum(hub, self.steps[0]).await?;
        for (opened, Totals { ring, .. }) in opened.iter_mut().zip(totals) {
            let [x, y] = public.map(|share| ring.repeat(share, self.len));
            ring.add(opened, &Vector::concat(&[&x, &y]));
        }
        hub.note_opened(self.steps[0], || self.buckets.join(&opened));
        hub.announce(Runs::encode(&opened))?;

        let sums = self.shares().sum(hub, self.steps[1]).await?;
        let product = |((totals, opened), sum): ((&Totals, _), _)| totals.multiply(opened, sum);
        let residues = Vec::from_iter(totals.iter().zip(&opened).zip(&sums).map(product));
        hub.note_opened(self.steps[1], || self.buckets.join(&residues));
        Ok(residues)
    }
}
