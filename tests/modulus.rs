//! A modulus that nobody can factor: locally, and by real processes around a coordinator.

use std::net::TcpStream;

use biprime::modulus::ModulusOptions;
use biprime::{Card, Group, Identity, Interrupt, Keyring, Member, Progress, Security};
use openssl::bn::{BigNum, BigNumContext};
use serde_json::Value;

use crate::harness::{Running, Scratch, wait_until};
use crate::meeting::free_port;

pub const TINY: &str = "--bits 512 --insecure-size";

/// Parties `p1`, `p2`... without addresses, and their coordinator `hub`.
pub struct Star {
    pub scratch: Scratch,
    address: String,
}

impl Star {
    pub fn new(parties: usize) -> Self {
        let scratch = Scratch::new();
        let address = format!("127.0.0.1:{}", free_port());
        scratch.ok(&format!(
            "biprime identity new --name hub --address {address} --out hub
             for n in $(seq {parties}); do biprime identity new --name p$n --out p$n; done
             biprime group new $(seq -f p%g.card {parties}) --out group.toml"
        ));
        Self { scratch, address }
    }

    pub fn coordinator(&self, options: &str) -> Running {
        let files = "--group group.toml --identity hub.identity";
        let running = self.scratch.start(&format!("biprime coordinator {files} {options} --json"));
        wait_until("the coordinator to listen", || TcpStream::connect(&self.address).is_ok());
        running
    }

    pub fn party(&self, number: usize, command: &str) -> Running {
        let files =
            format!("--group group.toml --identity p{number}.identity --coordinator hub.card");
        self.scratch.start(&format!("biprime {command} {files} --out p{number} --json"))
    }
}

pub fn expect_biprime(scratch: &Scratch, folder: &str, made: &Value, bits: i32) {
    let number = |text: &str| BigNum::from_dec_str(text.trim()).unwrap();
    let [p, q] = ["p", "q"].map(|name| number(made[name].as_str().unwrap()));
    let modulus = number(&scratch.text(&format!("{folder}/modulus.txt")));
    assert!(&p * &q == modulus && modulus.num_bits() == bits && p != q);
    for factor in [p, q] {
        let is_prime = factor.is_prime(20, &mut BigNumContext::new().unwrap()).unwrap();
        assert!(is_prime && factor.num_bits() == bits / 2);
    }
    let sum = scratch.ok(&format!("openssl dgst -sha256 -r {folder}/modulus.txt"));
    assert!(sum.starts_with(made["fingerprint"].as_str().unwrap()));
}

#[test]
fn every_protocol_makes_a_biprime_locally() {
    let scratch = Scratch::new();
    for (protocol, parties, quorum) in
        [("auto", 5, 5), ("replicated", 3, 2), ("shamir", 5, 3), ("ot", 3, 3)]
    {
        let made = scratch.json(&format!(
            "biprime modulus --local --parties {parties} {TINY} --protocol {protocol} \
             --security passive --reveal-factors --out {protocol}"
        ));
        expect_biprime(&scratch, protocol, &made, 512);
        assert_eq!(made["protocol"], protocol.replace("auto", "lattice"));
        assert!(made["quorum"] == quorum && made["attempts"].as_u64() >= Some(1));
        assert_eq!(scratch.list(protocol), ["modulus.txt"]);
    }
    let made =
        scratch.json(&format!("biprime modulus --local {TINY} --security passive --out secret"));
    assert!(made.get("p").is_none());
}

#[test]
fn fifty_processes_go_on_without_those_that_are_killed() {
    let star = Star::new(51);
    let command = "modulus --insecure-size --security passive";
    let options = format!("{TINY} --security passive --deadline 10 --least-parties 40 --out hub");
    // The last party never comes. That is said as the first step begins.
    let parties: Vec<Running> = (1..=50).map(|number| star.party(number, command)).collect();
    let coordinator = star.coordinator(&options);
    for (said, victim) in [(51, 7), (7, 1), (1, 50)] {
        wait_until("a party to be dropped", || {
            coordinator.printed()[1].contains(&format!("p{said} is dropped"))
        });
        parties[victim - 1].signal("KILL");
    }
    let made = coordinator.finish().expect(0, &["p50 is dropped"]).json();
    let dropped =
        made["dropped"].as_array().unwrap().iter().map(|one| one["party"].as_u64().unwrap());
    assert_eq!(dropped.collect::<Vec<_>>(), [51, 7, 1, 50]);
    assert!(made["parties"] == 47 && made["bits"] == 512);
    for (party, number) in parties.into_iter().zip(1..).filter(|(_, n)| ![1, 7, 50].contains(n)) {
        assert_eq!(party.finish().expect(0, &[]).json()["dropped"], made["dropped"]);
        assert_eq!(
            star.scratch.text(&format!("p{number}/modulus.txt")),
            star.scratch.text("hub/modulus.txt")
        );
    }
}

#[test]
fn by_default_a_run_stops_once_more_than_half_of_those_who_registered_are_gone() {
    for (leaving, least, status) in [(2, "", 0), (3, "", 3), (3, "--least-parties 2", 0)] {
        // Two never register, and do not count.
        let star = Star::new(7);
        let options = format!("{TINY} --security passive --deadline 4 {least} --out hub");
        let coordinator = star.coordinator(&options);
        let stay = |number| star.party(number, "modulus --insecure-size --security passive");
        let _staying = Vec::from_iter((leaving + 1..=5).map(stay));
        std::thread::scope(|scope| {
            let scratch = &star.scratch;
            (1..=leaving)
                .for_each(|number| _ = scope.spawn(move || join_and_leave(scratch, number)));
        });
        let words: &[&str] = if status == 0 { &[] } else { &["only 2 of the 3 parties"] };
        coordinator.finish().expect(status, words);
        assert_eq!(star.scratch.path("hub/modulus.txt").exists(), status == 0);
    }
}

fn join_and_leave(scratch: &Scratch, number: usize) {
    let identity =
        Identity::load(scratch.path(&format!("p{number}.identity")), &Keyring::default());
    let member = Member::new(Group::load(scratch.path("group.toml")).unwrap(), identity.unwrap());
    let interrupt = Interrupt::default();
    let member =
        member.unwrap().coordinator(Card::load(scratch.path("hub.card")).unwrap()).unwrap();
    let options = ModulusOptions::default().insecure_size(true).security(Security::Passive);
    let leave = |progress| {
        if matches!(progress, Progress::Searching { .. }) {
            interrupt.raise();
        }
    };
    member.interrupt(&interrupt).modulus(&options, leave).unwrap_err();
}

#[test]
fn a_party_refuses_terms_that_it_did_not_ask_for() {
    let star = Star::new(3);
    let coordinator = star.coordinator(&format!("{TINY} --security passive --out hub"));
    for (options, words) in [
        ("--security passive", "512 bits is too short"),
        ("--security passive --bits 2048", "has bits 512, we have 2048"),
        ("--security passive --insecure-size --least-parties 3", "has least parties 2"),
    ] {
        star.party(1, &format!("modulus {options}")).finish().expect(2, &[words]);
    }
    coordinator.signal("INT");
    coordinator.finish().expect(3, &["p1 has not joined"]);

    let coordinator =
        star.coordinator(&format!("{TINY} --security passive --deadline 1 --out hub"));
    coordinator.finish().expect(3, &["p1", "p3"]);
}

#[test]
fn a_key_is_made_through_a_relay() {
    let star = Star::new(3);
    let relay = star.coordinator("--relay");
    let command = format!("keygen {TINY} --quorum 3 --no-encrypt");
    for party in [1, 2, 3].map(|number| star.party(number, &command)) {
        let made = party.finish().expect(0, &[]).json();
        assert!(made["protocol"] == "lattice" && made["security"] == "active");
    }
    relay.finish().expect(0, &[]);
    let shares = "--share p1/party-1.share --share p2/party-2.share --share p3/party-3.share";
    star.scratch.sign_and_verify(shares, "p2/public.pem");

    let relay = star.coordinator("--relay");
    let command = format!("modulus {TINY} --protocol replicated --security active");
    for party in [1, 2, 3].map(|number| star.party(number, &command)) {
        party.finish().expect(0, &[]);
    }
    relay.finish().expect(0, &[]);
    star.scratch.ok("cmp p1/modulus.txt p3/modulus.txt");
}

#[test]
fn a_group_too_large_for_ot_gets_a_key() {
    let scratch = Scratch::new();
    let made = scratch.json(&format!(
        "biprime keygen --local --parties 17 --quorum 10 {TINY} --security passive --out keys"
    ));
    assert_eq!(made["protocol"], "lattice");
    let shares: String = (8..=17).map(|n| format!(" --share keys/party-{n}.share")).collect();
    scratch.sign_and_verify(&shares, "keys/public.pem");
}

#[test]
fn what_cannot_be_done_is_refused() {
    let Star { scratch, .. } = Star::new(2);
    scratch.ok("mkdir used; touch used/modulus.txt");
    let local = "modulus --security passive --local";
    let party = "--group group.toml --identity p1.identity";
    for (command, words) in [
        (format!("{local} --parties 4097 --out new"), "2 to 4096 parties"),
        (format!("{local} --parties 1 --out new"), "2 to 4096 parties"),
        (format!("{local} --bits 512 --out new"), "--insecure-size"),
        (format!("{local} --least-parties 4 --out new"), "from 2 to 3, not 4"),
        (format!("{local} --quorum 2 --out new"), "all parties"),
        (format!("{local} --test miller-rabin --out new"), "boneh-franklin"),
        (format!("{local} --out used"), "modulus.txt exists"),
        (format!("modulus --security passive {party} --out new"), "needs a coordinator"),
        (format!("modulus {party} --coordinator p2.card --out new"), "no coordinator's"),
        (format!("modulus {party} --reveal-factors --out new"), "cannot be used with"),
        (format!("keygen {party} --no-encrypt --out new"), "p1 has no address"),
        (format!("coordinator {party} --relay"), "two parties beside the coordinator"),
        (
            "keygen --local --protocol lattice --test miller-rabin --out new".into(),
            "boneh-franklin",
        ),
    ] {
        scratch.refused(&format!("biprime {command}"), &[words]);
    }
}
