//! A party with a changed program, among real processes.

use std::time::Duration;

use biprime_math::{Nat, Seed};
use biprime_mpc::{Engine, Scheme};
use biprime_net::{Config, Member, Terms};
use biprime_session::{Party, SigningKey, VerifyingKey};

use crate::meeting::{Meeting, NAMES};

/// What the last party of `meeting` needs to join a `keygen` with the default options.
pub fn last_party(meeting: &Meeting, protocol: &str, test: &str) -> Config {
    let scratch = &meeting.scratch;
    let me = meeting.addresses.len() - 1;
    let group = biprime::Group::load(scratch.path("alice.toml")).unwrap();
    let bytes = |hex: &str| -> [u8; 32] {
        std::array::from_fn(|i| u8::from_str_radix(&hex[2 * i..][..2], 16).unwrap())
    };
    let member = |card: &biprime::Card| Member {
        name: card.name().into(),
        address: card.address().unwrap().into(),
        key: VerifyingKey::from_bytes(&bytes(&card.public_key())).unwrap(),
    };
    let identity: serde_json::Value =
        serde_json::from_slice(&scratch.read(&format!("{}.identity", NAMES[me]))).unwrap();
    let options = [
        ("the group", &*group.fingerprint()),
        ("the command", "keygen"),
        ("--quorum", "2"),
        ("--protocol", protocol),
        ("--security", "active"),
        ("--test", test),
        ("--bits", "1024"),
        ("--usage", "sign"),
        ("--refuse-digests", "false"),
    ];
    Config {
        members: group.cards().iter().map(member).collect(),
        me: Party::at(me),
        key: SigningKey::new(&Seed::from_bytes(bytes(identity["secret"].as_str().unwrap()))),
        listen: None,
        relay: None,
        carrier: None,
        timeout: Duration::from_secs(60),
        terms: options.iter().fold(Terms::new(2), |terms, (name, value)| terms.and(name, value)),
        interrupt: Default::default(),
    }
}

#[test]
fn the_honest_parties_name_a_cheater_exit_with_4_and_keep_nothing() {
    let meeting = Meeting::new(3);
    let scratch = &meeting.scratch;
    let honest = ["alice", "bob"].map(|name| meeting.start(name, "--json"));

    let config = last_party(&meeting, "replicated", "miller-rabin");
    // Carol deals a product of the wrong length, and then waits.
    let cheating = biprime_net::run(
        config,
        |_| {},
        async |session, _| {
            Engine::start(&session.step("seeds"), Scheme::Verified { threshold: 1 }).await?;
            let step = ["search", "batch 0", "sieve", "whole", "multiply"]
                .iter()
                .fold(session.clone(), |s, name| s.step(name));
            step.others().for_each(|party| {
                step.send(party, &biprime_math::Vector::repeat(&Nat::from(1), 1))
            });
            session.receive::<[u8; 1]>(Party::at(0), ()).await
        },
    );
    assert!(cheating.is_err());
    for (party, name) in honest.into_iter().zip(["alice", "bob"]) {
        let report = party.finish().expect(4, &["carol broke the protocol"]).json();
        assert!(
            report["suspects"].as_array().unwrap().contains(&3.into())
                && scratch.list(name).is_empty()
        );
    }
}
