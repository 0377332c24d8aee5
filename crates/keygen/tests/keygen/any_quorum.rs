//! Keys without an honest majority, from parties that behave.

use biprime_keygen::{AnyQuorum, Reshare};
use biprime_math::{Rng, Seed};
use biprime_session::Party;
use biprime_threshold::Committee;

use super::keys::check_outcomes;
use super::*;

fn make(parties: usize, ceremony: AnyQuorum) -> Vec<Outcome> {
    let simulator = Simulator::seeded(parties, parties as u64);
    simulator
        .run(async |session| ceremony.run(&session, &|_| Ok(()), &|_| {}).await)
        .outputs()
        .unwrap()
}

#[test]
fn every_quorum_gets_a_sound_key() {
    let groups = [
        (2, 2, 512),
        (3, 3, 512),
        (5, 4, 512),
        (9, 5, 512),
        (16, 9, 512),
        (3, 3, 2048),
        (2, 2, 4096),
    ];
    for &(parties, quorum, bits) in quick_or_full(&groups[..3], &groups) {
        check_outcomes(&make(parties, AnyQuorum { bits, quorum, paillier: false }), bits, quorum);
    }
}

#[test]
fn a_paillier_key_decrypts() {
    for bits in quick_or_full(&[512][..], &[512, 3072]) {
        let outcomes = make(4, AnyQuorum { bits: *bits, quorum: 3, paillier: true });
        let key = &outcomes[0].key;
        let message = Nat::from(123_456_789);
        let ciphertext = key.public.paillier_encrypt(&message, &mut Rng::new(Seed::for_tests(1)));
        let shares = Vec::from_iter(outcomes[1..].iter().map(|outcome| &outcome.share));
        assert_eq!(key.combine(&ciphertext, &key.partials(&shares, &ciphertext)), Some(message));
    }
}

/// Its private exponent is longer than any other key's.
#[test]
fn such_a_key_is_reshared() {
    let old = make(3, AnyQuorum { bits: 512, quorum: 3, paillier: false });
    let dealers = Vec::from_iter(Party::first(3).zip(Party::first(3)));
    let committee = Committee { parties: 5, quorum: 4 };
    let reshare = Reshare { old: &old[0].key, dealers: &dealers, committee };
    let run = Simulator::seeded(5, 1).run(async |session| {
        let share = old.get(session.me().index()).map(|outcome| &outcome.share);
        let (key, share) = reshare.run(&session, share).await?;
        Ok(Outcome { key, share: share.unwrap(), effort: old[0].effort })
    });
    assert_eq!(check_outcomes(&run.outputs().unwrap(), 512, 4), check_outcomes(&old, 512, 3));
}
