//! Are two small secrets equal?
//!
//! This is Figure 3.1 of Frederiksen, Lindell, Osheter and Pinkas, "Fast Distributed RSA Key
//! Generation for Semi-Honest and Malicious Adversaries", whose test of divisibility compares p_1
//! with −p_2 modulo a small prime. See "One out of N, and equality" in `docs/protocols/ot.md`.

use biprime_math::{Nat, Ring, Vector};
use biprime_session::{Payload, Result, Session};

use crate::{Block, Link, choose, offer};

/// For each row of `values`, whether the peer has the same value in any column. A value is below
/// the size of its column.
///
/// For each value there is one OT out of that many random messages. The party with the lower
/// number, whose value is a, receives m_a. The other, whose value is b, sends m_b. Then m_a = m_b
/// exactly if a = b, but for a collision of 128-bit messages.
///
/// The party with the lower number so learns in which columns the values agree, and announces the
/// verdicts. A malicious party on either side gets one guess at each value, and can falsify the
/// verdicts.
pub async fn any_equal(
    session: &Session,
    link: &Link,
    sizes: &[u32],
    values: &[u32],
) -> Result<Vec<bool>> {
    let peer = link.peer();
    let rows = values.len() / sizes.len();
    let [transfer, tags, verdicts] =
        ["transfer", "tags", "verdicts"].map(|name| session.step(name));
    if session.me() > peer {
        // Steps 1 and 3.
        let messages = offer(&transfer, link, sizes, rows).await?.messages(values);
        let bytes: Vec<[u8; 16]> = messages.iter().map(|message| message.to_le_bytes()).collect();
        tags.send_payload(peer, Payload(bytes.into_flattened()));
        return verdicts.receive(peer, rows).await;
    }
    // Steps 2 and 4.
    let own = choose(&transfer, link, sizes, values).await?;
    let theirs = tags.receive_bytes(peer, 16 * values.len()).await?;
    let has_match = |(own, theirs): (&[Block], &[[u8; 16]])| {
        let pairs = own.iter().zip(theirs);
        pairs.fold(false, |any, (&own, &theirs)| any | (own == Block::from_le_bytes(theirs)))
    };
    let row_pairs = own.chunks(sizes.len()).zip(theirs.as_chunks().0.chunks(sizes.len()));
    let mut found = Vector::from_words(1, &Vec::from_iter(row_pairs.map(has_match).map(u64::from)));
    verdicts.deviate(&Ring::new(&Nat::from(2)), &[], &mut found);
    let found: Vec<bool> = found.rows().map(|row| row[0] == 1).collect();
    verdicts.send(peer, &found);
    Ok(found)
}
