//! The threshold Ring-LWE encryption scheme. Each of a party's four messages is a sum of public
//! polynomials times its secret ones, and [`Message::terms`] says which.
//!
//! After section V-A of Chen et al., "Diogenes: Lightweight Scalable RSA Modulus Generation with a
//! Dishonest Majority". The letters are those of `docs/protocols/lattice.md`, which lists the
//! departures from the paper.

use biprime_math::{Field, Ntt, Rng, Seed, Wiped};
use biprime_session::star::Reply;
use rayon::prelude::*;

use crate::parameters::{ERROR_COINS, FLOOD_BITS, PRIMES, SCALE_PRIMES};
use crate::polynomial::pack;
use crate::{BUCKET_BITS, Lattice, MASK_BITS, Planes, Triples};

/// What a party sends. Summed over the parties, the last is Δ(AB + Z) and noise.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Message {
    /// Its share of the public key: k_i = g·s_i + e_i.
    Key,
    /// Its share of the encryption (h, c) of A: c_i = h·s_i + e′_i + Δ·A_i.
    Ciphertext,
    /// The first half of that ciphertext times B_i, rerandomised: d_i = h·B_i + g·u_i + e″_i.
    Product,
    /// The second half with Z_i added, less its flooded decryption share:
    /// c·B_i + k·u_i + Δ·Z_i − d·s_i + r_i.
    Decryption,
}

/// A polynomial that all know.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Public {
    /// 1.
    One,
    /// Δ.
    Scale,
    /// g, uniform: the first half of the public key.
    KeyBase,
    /// h, uniform: the first half of the joint ciphertext.
    CiphertextBase,
    /// The sum of one message over all parties.
    Sum(Message),
    /// Its negative.
    MinusSum(Message),
}

/// A polynomial of one party.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Secret {
    /// s_i, ternary: its share of the secret key.
    Key,
    /// u_i, ternary: the randomness that rerandomises its product.
    Blinding,
    /// e_i, small.
    KeyError,
    /// e′_i, small.
    CiphertextError,
    /// e″_i, small.
    ProductError,
    /// r_i, for noise flooding: it hides all other noise in the decryption share.
    Flood,
    /// The polynomial with coefficients below P whose slots hold the triples' b.
    B,
    /// Its slots hold the triples' a.
    A,
    /// Its slots hold the triples' masks.
    Z,
}

impl Message {
    /// In the order of sending.
    pub const ALL: [Self; 4] = [Self::Key, Self::Ciphertext, Self::Product, Self::Decryption];

    /// The products that this message is the sum of.
    pub fn terms(self) -> &'static [(Public, Secret)] {
        use {Public::*, Secret::*};
        match self {
            Self::Key => &[(KeyBase, Key), (One, KeyError)],
            Self::Ciphertext => &[(CiphertextBase, Key), (One, CiphertextError), (Scale, A)],
            Self::Product => &[(CiphertextBase, B), (KeyBase, Blinding), (One, ProductError)],
            Self::Decryption => &[
                (Sum(Self::Ciphertext), B),
                (Sum(Self::Key), Blinding),
                (Scale, Z),
                (MinusSum(Self::Product), Key),
                (One, Flood),
            ],
        }
    }
}

impl Secret {
    /// The secrets that are given by their coefficients. The others, A and Z, are given by their
    /// slots.
    pub const IN_COEFFICIENTS: [Self; 7] = {
        use Secret::*;
        [Key, Blinding, KeyError, CiphertextError, ProductError, Flood, B]
    };

    /// The length of its numbers. A proof allows no more.
    pub fn bits(self) -> usize {
        match self {
            Self::Key | Self::Blinding => 2,
            Self::KeyError | Self::CiphertextError | Self::ProductError => 6,
            Self::Flood => FLOOD_BITS,
            Self::B => Field::BITS * (PRIMES - SCALE_PRIMES),
            Self::A => BUCKET_BITS,
            Self::Z => MASK_BITS,
        }
    }

    /// Its digits stand for the coefficients plus this, so that none is negative.
    pub fn offset(self) -> u64 {
        match self {
            Self::Key | Self::Blinding => 1,
            Self::KeyError | Self::CiphertextError | Self::ProductError => 32,
            Self::Flood | Self::B | Self::A | Self::Z => 0,
        }
    }
}

/// The public polynomials, as far as they are known yet.
pub struct Publics {
    pub(crate) lattice: &'static Lattice,
    coins: Seed,
    /// For the first messages in turn.
    sums: Vec<Reply>,
}

impl Publics {
    /// Those that come from the `coins`.
    pub fn new(lattice: &'static Lattice, coins: Seed) -> Self {
        Self { lattice, coins, sums: Vec::new() }
    }

    /// Takes the sums of the next `count` messages.
    pub fn learn(&mut self, mut reply: Reply, count: usize) -> Result<(), &'static str> {
        self.lattice.check(&reply, count)?;
        for _ in 0..count {
            self.sums.push(reply.clone());
            reply.skip(self.lattice.polynomial_bytes());
        }
        Ok(())
    }

    /// Multiplies `values` by those of `public`, modulo the prime at `index`.
    pub fn multiply(&self, values: &mut [u64], public: Public, index: usize) {
        let field = self.lattice.transforms()[index].field();
        match public {
            Public::One => {}
            Public::Scale => field.scale(values, self.lattice.scale(field)),
            Public::KeyBase | Public::CiphertextBase => {
                let label = [u8::from(public == Public::KeyBase), index as u8];
                let mut base = vec![0; values.len()];
                field.fill_random(&mut Rng::new(self.coins.derive(&label)), &mut base);
                field.multiply(values, &base);
            }
            Public::Sum(message) => {
                field.multiply(values, &self.lattice.row(&self.sums[message as usize], index));
            }
            Public::MinusSum(message) => {
                self.multiply(values, Public::Sum(message), index);
                field.scale(values, field.neg(1));
            }
        }
    }

    /// The `messages` of the party whose secrets have the digits that `secret` gives.
    pub fn messages(&self, messages: &[Message], secret: impl Fn(Secret) -> Planes) -> Vec<u8> {
        let lattice = self.lattice;
        let mut bytes = vec![0; messages.len() * lattice.polynomial_bytes()];
        for (message, bytes) in messages.iter().zip(bytes.chunks_mut(lattice.polynomial_bytes())) {
            let terms: Vec<_> = message.terms().iter().map(|&(x, y)| (x, y, secret(y))).collect();
            bytes.par_chunks_mut(lattice.row_bytes()).enumerate().for_each(|(index, bytes)| {
                let ntt = &lattice.transforms()[index];
                let mut sum = Wiped::zeros(ntt.len());
                for (public, secret, planes) in &terms {
                    if *public != Public::Scale || lattice.scale(ntt.field()) != 0 {
                        let mut term = evaluations(*secret, planes, ntt);
                        self.multiply(&mut term, *public, index);
                        ntt.field().add_to(&mut sum, &term);
                    }
                }
                pack(&sum, bytes);
            });
        }
        bytes
    }
}

/// The values of `secret` at the transform's points, from its digits.
fn evaluations(secret: Secret, planes: &Planes, ntt: &Ntt) -> Wiped<u64> {
    let field = ntt.field();
    let mut values = planes.modulo(field);
    if secret.offset() != 0 {
        field.sub_from(&mut values, &vec![secret.offset(); ntt.len()]);
    }
    if Secret::IN_COEFFICIENTS.contains(&secret) {
        ntt.forward(&mut values);
    }
    values
}

/// One party's secret polynomials. They are made when they are needed, so that a party that
/// waits takes little memory.
pub struct Secrets<'a> {
    /// Their ring.
    pub lattice: &'static Lattice,
    /// The source of the key and all noise. It is opened only with everything else.
    pub seed: &'a Seed,
    /// What goes into the slots.
    pub triples: &'a [Triples],
}

impl Secrets<'_> {
    /// The digits of `secret`.
    pub fn get(&self, secret: Secret) -> Planes {
        let degree = self.lattice.degree();
        let mut rng = Rng::new(self.seed.derive(&[b"noise ", &[secret as u8][..]].concat()));
        let slots = |part: fn(&Triples) -> &_, bits| {
            Planes::of(self.triples.iter().map(part), bits, degree)
        };
        match secret {
            Secret::Key | Secret::Blinding => {
                Planes::single(Wiped::from_fn(degree, |_| rng.word_up_to(2)), 4)
            }
            Secret::KeyError | Secret::CiphertextError | Secret::ProductError => {
                let error = |_| {
                    let mut coins = || u64::from((rng.word() >> (64 - ERROR_COINS)).count_ones());
                    secret.offset() + coins() - coins()
                };
                Planes::single(Wiped::from_fn(degree, error), 64)
            }
            Secret::Flood => Planes::random(&mut rng, FLOOD_BITS, degree),
            Secret::A => slots(|triples| &triples.a, BUCKET_BITS),
            Secret::Z => slots(|triples| &triples.z, MASK_BITS),
            Secret::B => self.lattice.interpolate(&slots(|triples| &triples.b, BUCKET_BITS)),
        }
    }
}

impl Lattice {
    /// The coefficients, below P, of the polynomial that has these `slots`.
    pub fn interpolate(&self, slots: &Planes) -> Planes {
        let coefficients = self.plaintext_transforms().iter().map(|ntt| {
            let mut row = slots.modulo(ntt.field());
            ntt.inverse(&mut row);
            row
        });
        Planes::join(self.plaintext_transforms(), coefficients)
    }
}
