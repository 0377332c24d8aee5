//! A permutation that no party knows.
//!
//! It is three in a row, each known to the two holders of one component. They permute what they
//! hold, and share it anew. See Laur, Willemson and Zhang, "Round-Efficient Oblivious Database
//! Manipulation", and "Order" in `docs/protocols/study.md`.

use biprime_math::Wiped;
use biprime_session::Result;

use crate::{Shared, Trio, Word};

/// This party's two of the three permutations, by the side of their component.
pub struct Shuffle([Wiped<u32>; 2]);

impl Shuffle {
    /// A uniform one of `len` places, without a message.
    pub fn new(trio: &Trio, len: usize) -> Self {
        Self([0, 1].map(|side| {
            let mut stream = trio.stream(side);
            let mut places = Wiped::from_fn(len, |at| at as u32);
            (1..len).for_each(|at| places.swap(at, stream.word_up_to(at as u64) as usize));
            places
        }))
    }

    /// The secrets in its order, in three rounds.
    pub async fn apply<W: Word>(&self, secrets: &Shared<W>) -> Result<Shared<W>> {
        let gather = |places: &[u32], words: &[W]| Wiped::map(places, |at| words[at as usize]);
        self.in_turn(secrets, [0, 1, 2], gather).await
    }

    /// The inverse of [`Self::apply`].
    pub async fn undo<W: Word>(&self, secrets: &Shared<W>) -> Result<Shared<W>> {
        let scatter = |places: &[u32], words: &[W]| {
            let mut moved = Wiped::zeros(words.len());
            places.iter().zip(words).for_each(|(&at, &word)| moved[at as usize] = word);
            moved
        };
        self.in_turn(secrets, [2, 1, 0], scatter).await
    }

    /// The holders of component k split the secret between them, and move their parts. Each draws
    /// its other new component from the stream that it has with the third party, and they swap what
    /// is left, whose sum is the new component k.
    async fn in_turn<W: Word>(
        &self,
        secrets: &Shared<W>,
        components: [usize; 3],
        moved: impl Fn(&[u32], &[W]) -> Wiped<W>,
    ) -> Result<Shared<W>> {
        let (trio, len) = (secrets.trio(), secrets.len());
        assert_eq!(len, self.0[0].len(), "the lengths differ");
        let mut secrets = secrets.clone();
        for component in components {
            let step = trio.step();
            let Some(side) = (0..2).find(|&side| trio.component(side) == component) else {
                secrets = trio.random(len);
                continue;
            };
            let [own, next] = &secrets.components;
            let mut rest = match side {
                0 => moved(&self.0[0], next),
                _ => moved(&self.0[1], &Wiped::zip(own, next, W::plus)),
            };
            let fresh = trio.draw::<W>(1 - side, len);
            rest.iter_mut().zip(&*fresh).for_each(|(word, &mask)| *word = word.minus(mask));
            trio.send(&step, 2 - side, &rest);
            trio.add_received(&step, 2 - side, &mut rest).await?;
            secrets = Shared::new(trio, if side == 0 { [rest, fresh] } else { [fresh, rest] });
        }
        Ok(secrets)
    }
}
