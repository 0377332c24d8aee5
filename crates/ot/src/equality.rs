//! Figure 3.1 of Frederiksen, Lindell, Osheter and Pinkas, "Fast Distributed RSA Key Generation for
//! Semi-Honest and Malicious Adversaries": are two small secrets equal?

use biprime_session::{Payload, Result, Session};

use crate::{Block, Link, choose, offer};

/// For each row of `values`, whether the peer has the same value in any column. A value is below
/// the size of its column.
///
/// The party with the lower number learns in which columns, and announces the verdicts. A cheater
/// on either side gets one guess at each value, and can falsify the verdicts.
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
        own.iter()
            .zip(theirs)
            .fold(false, |any, (&own, &theirs)| any | (own == Block::from_le_bytes(theirs)))
    };
    let found: Vec<bool> = own
        .chunks(sizes.len())
        .zip(theirs.as_chunks().0.chunks(sizes.len()))
        .map(has_match)
        .collect();
    verdicts.send(peer, &found);
    Ok(found)
}
