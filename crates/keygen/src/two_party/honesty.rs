//! All that stands between a likely modulus and a key: the gcd test, and the proof of honesty of
//! Protocols 3.9 and 3.10. Any failure here is final.

use biprime_math::{Nat, Ring, Vector, Wiped};
use biprime_mpc::{Engine, SharedIntegers};
use biprime_ot::garbling::dual_execution;
use biprime_ot::{Link, noisy};
use biprime_session::{Result, Session};
use biprime_threshold::{Kind, STATISTICAL_BITS};

use super::commitments::{Commitment, Committer, KEY_BITS};
use super::powers;
use super::search::Survivor;
use super::sieve::FactorForm;
use super::statement::Statement;
use crate::exponent::MaskedExponent;

/// Convinces each party that `survivor` is a biprime made of the shares that both committed to.
pub async fn prove(
    session: &Session,
    engine: &Engine,
    link: &Link,
    committer: &Committer,
    survivor: &Survivor,
    paillier: bool,
) -> Result<MaskedExponent> {
    let modulus = &survivor.candidate.modulus;
    let peer = link.peer();
    let ring = Ring::new(modulus);
    let form = FactorForm { factor_bits: modulus.bits() / 2 };
    let gcd = GcdTest::run(&session.step("gcd"), link, committer, &ring, survivor).await?;
    if !survivor.candidate.passes_public_checks() || gcd.sigma.jacobi_vartime(modulus) == 0 {
        return Err(session.blame([peer], "the modulus passed the filter but is no biprime"));
    }
    let [p, q] = [0, 1].map(|side| survivor.shares.get(side));
    let claims =
        powers::test(&session.step("test"), peer, committer, form, &ring, &(&p + &q)).await?;

    // Steps 11 to 13.
    let [r_commitment, z_commitment] = gcd.commitments;
    let statement = Statement {
        form,
        modulus,
        sigma: &gcd.sigma,
        key: &committer.peer_key_commitment,
        numbers: [&survivor.commitments[0], &survivor.commitments[1], &r_commitment, &z_commitment],
        claims: &claims,
        paillier,
    };
    let mask_bound = Nat::power_of_two(statement.mask_bits());
    let masks = engine.sample(&session.step("masks"), 1, |_, rng| rng.vector_below(&mask_bound, 1));
    let mask = masks.get(session.me().index()).expect("each party holds a piece").get(0);
    let as_garbler = statement.input(&mask, [&p, &q, &gcd.r, &gcd.z]);
    let key = Wiped::from_fn(KEY_BITS, |bit| u8::from(committer.key_bit(bit)));
    let as_evaluator = Wiped::concat(&[&as_garbler[..statement.mask_bits()], &key]);
    let step = session.step("circuit");
    let output = dual_execution(&step, link, &statement, [&as_garbler, &as_evaluator]).await?;
    if !output.is_odd() {
        let what = "the modulus is not made of the shares that it committed to";
        return Err(session.blame([peer], what));
    }

    // For Paillier d is rφ, and φ is 1 - p - q modulo N.
    let theta =
        || ring.product(&gcd.sigma, &modulus.checked_sub(&Nat::from(1)).expect("N is long"));
    let kind = if paillier { Kind::Paillier { theta: theta() } } else { Kind::Rsa };
    Ok(MaskedExponent { masks: SharedIntegers(masks), excess: &output >> 1, kind })
}

/// Figure 3.4, step 2: σ = r(p + q - 1) + zN, which is a unit modulo N only if p + q - 1 is.
///
/// r is uniform modulo N, and z hides the quotient: the bare product would give p + q away.
struct GcdTest {
    sigma: Nat,
    /// This party's parts.
    r: Nat,
    z: Nat,
    /// To the peer's.
    commitments: [Commitment; 2],
}

impl GcdTest {
    async fn run(
        session: &Session,
        link: &Link,
        committer: &Committer,
        ring: &Ring,
        survivor: &Survivor,
    ) -> Result<Self> {
        let modulus = ring.modulus();
        let mut rng = session.rng();
        let z_bits = modulus.bits() / 2 + 2 + STATISTICAL_BITS;
        let r = ring.random(&mut rng, 1);
        let z = rng.vector_below(&Nat::power_of_two(z_bits), 1);
        let commitments = [
            committer.exchange(&session.step("r"), &r, modulus.bits()).await?.remove(0),
            committer.exchange(&session.step("z"), &z, z_bits).await?.remove(0),
        ];
        let one = Nat::from(u64::from(session.me().index() == 0));
        let sum = &survivor.pieces.get(0) + &survivor.pieces.get(1);
        let sum = sum.checked_sub(&one).expect("a first piece is not zero");
        let [sum, blind] = [sum, &z.get(0) * modulus].map(|number| Vector::repeat(&number, 1));
        let bits = modulus.bits() + z_bits + 2;
        let sigma =
            noisy::open_products(&session.step("multiply"), link, bits, [&r, &sum, &blind]).await?;
        Ok(Self { sigma: sigma.get(0).trimmed_vartime(), r: r.get(0), z: z.get(0), commitments })
    }
}
