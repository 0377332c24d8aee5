//! Multiplication by Beaver triples from threshold Ring-LWE encryption, against semi-honest
//! parties. It needs no honest majority, and only the coordinator's work grows with the number of
//! parties.
//!
//! The triples follow appendix D of Chen et al., "Diogenes: Lightweight Scalable RSA Modulus
//! Generation with a Dishonest Majority". See "Lattice" in `docs/protocols/multiplication.md`, and
//! `docs/protocols/lattice.md`.

use biprime_lattice::{
    Buckets, Lattice, PARTY_BITS, Products, Runs, STATISTICAL_BITS, coordinate_triples,
    make_triples,
};
use biprime_math::{Nat, Ring, Vector};
use biprime_session::star::{Hub, within};
use biprime_session::{Party, Result, Session};
use futures_util::future::try_join;

/// This party's piece of the products, from its pieces `x` and `y`. Every party of the session must
/// hold a piece.
///
/// Party i draws a mask m_i that is [`STATISTICAL_BITS`] longer than the product. The first party,
/// who is also the coordinator, learns w = (Σx_i)(Σy_i) + Σm_i over the integers. Its piece is
/// z_1 = w − m_1, and every other is z_i = −m_i, in the ring.
pub async fn multiply(session: &Session, ring: &Ring, x: &Vector, y: &Vector) -> Result<Vector> {
    let mask_bits = 2 * (ring.modulus().bits() + PARTY_BITS) + STATISTICAL_BITS;
    let buckets = Buckets::covering(mask_bits + PARTY_BITS + 1);
    let at_once = Lattice::standard().degree() / buckets.rings().len();
    let mut piece = ring.zeros(0);
    for start in (0..x.len()).step_by(at_once) {
        let session = session.step(start);
        let end = x.len().min(start + at_once);
        let mask =
            session.step("mask").rng().vector_below(&Nat::power_of_two(mask_bits), end - start);
        let factors = [&x.slice(start..end), &y.slice(start..end)];
        let masked = masked_products(&session, &buckets, factors, &mask).await?;
        let mut part = ring.reduce(&masked);
        ring.sub(&mut part, &ring.reduce(&mask));
        piece = Vector::concat(&[&piece, &part]);
    }
    Ok(piece)
}

/// The products plus all masks at the first party, and zeros at the others.
async fn masked_products(
    session: &Session,
    buckets: &Buckets,
    factors: [&Vector; 2],
    mask: &Vector,
) -> Result<Vector> {
    let lattice = Lattice::standard();
    let len = mask.len();
    let products = Products { buckets, len, steps: ["factors", "products"] };
    let runs = Runs::each(buckets.rings(), len);
    let seed = session.rng().seed();
    let (mut spoke, hub) = within(session, Party::at(0));
    let party = async {
        let (triples, _) = make_triples(&mut spoke, lattice, &runs, 0, &seed).await?;
        products.take_part(&mut spoke, &triples, factors, Some(mask)).await
    };
    let coordinator = async {
        let Some(mut hub) = hub else { return Ok(Vector::zeros(1, len)) };
        let (_, totals) = coordinate_triples(&mut hub, lattice, &runs, 0).await?;
        hub.announce(Vec::new())?;
        let residues = products.coordinate(&mut hub, &totals, [&Nat::from(0); 2]).await?;
        hub.announce(Vec::new())?;
        Ok(buckets.join(&residues))
    };
    Ok(try_join(party, coordinator).await?.1)
}
