//! Owners who cheat, each in a way that only one check catches.

#![allow(clippy::unwrap_used)]

use super::*;
use crate::compute::{Design, Findings};
use crate::{Group, Local};

struct World {
    study: Study,
    servers: [Identity; 3],
    honest: [Identity; 2],
    cheater: Identity,
}

impl World {
    /// The cheater has the columns id, pay and team.
    fn new() -> Self {
        let [a, b, c, acme, tax, cheater] = ["a", "b", "c", "acme", "tax", "cheater"]
            .map(|name| Identity::generate(name, None).unwrap());
        let cards = |all: &[&Identity]| Vec::from_iter(all.iter().map(|one| one.card().clone()));
        let study = Design::new(&Group::new(cards(&[&a, &b, &c])).unwrap())
            .table(&cards(&[&cheater, &acme]), &["id:id", "pay:integer:0..99", "team:x,y"])
            .table(&cards(&[&tax]), &["age:integer:0..99"])
            .query("sum pay where age > 0")
            .least_rows(1)
            .most_rows(3)
            .pad_rows(1);
        Self { study: study.finish().unwrap(), servers: [a, b, c], honest: [acme, tax], cheater }
    }

    fn honest(&self, owner: usize) -> Submission {
        let table = ["id,pay,team\nA,10,x\nB,32,y\n", "id,age\nA,30\nB,40\n"][owner];
        let table = Table::Bytes(table.as_bytes(), "table");
        self.study.submit(table, &TableOptions::default(), &self.honest[owner]).unwrap()
    }

    fn two_rows(&self, cells: [u128; 6]) -> Submission {
        self.study.share(cells.into_iter().collect(), 2, &self.cheater).unwrap()
    }

    fn run(&self, suspect: &Submission) -> Findings {
        let folder = tempfile::tempdir().unwrap();
        let files = ["acme", "tax", "suspect"].map(|name| folder.path().join(name));
        for (submission, file) in [&self.honest(0), &self.honest(1), suspect].iter().zip(&files) {
            submission.save(file).unwrap();
        }
        let runs = |server: &Identity| folder.path().join(server.card().name());
        let received =
            self.servers.each_ref().map(|one| self.study.receive(one, &files, runs(one)).unwrap());
        let findings = Local::new(3).study(&received).unwrap();
        assert_eq!(findings.results[0].rows[0][0].to_string(), "42");
        findings
    }

    fn expect_left_out(&self, suspect: &Submission, reason: &str) {
        let Findings { owners, left_out, .. } = self.run(suspect);
        assert_eq!(owners, ["acme", "tax"]);
        assert!(
            left_out[0].owner == "cheater" && left_out[0].reason.contains(reason),
            "{left_out:?}"
        );
    }

    fn resigned(&self, mut submission: Submission, change: impl FnOnce(&mut Signed)) -> Submission {
        change(&mut submission.header.signed);
        Submission { header: submission.header.signed.by(&self.cheater), ..submission }
    }
}

const ALLOWED: [u128; 6] = [1, (1 << 103) - 1, 0, 100, 0, 2];

#[test]
fn values_at_the_ends_of_their_ranges_count_and_those_beyond_do_not() {
    let world = World::new();
    assert_eq!(world.run(&world.two_rows(ALLOWED)).owners.len(), 3);
    for (place, code) in
        [(1, 1 << 103), (3, 101), (2, u128::MAX), (2, 1 << 64), (3, 1 << 127), (5, 3)]
    {
        let mut cells = ALLOWED;
        cells[place] = code;
        world.expect_left_out(&world.two_rows(cells), "does not allow");
    }
}

#[test]
fn more_rows_than_the_study_allows_are_left_out() {
    let world = World::new();
    let long = world.study.share(Wiped::zeros(12), 4, &world.cheater).unwrap();
    world.expect_left_out(&long, "more rows than");
}

#[test]
fn an_id_may_be_missing_twice_but_not_given_twice() {
    let world = World::new();
    assert_eq!(world.run(&world.two_rows([0, 0, 1, 1, 1, 1])).owners.len(), 3);
    world.expect_left_out(&world.two_rows([7, 7, 1, 1, 1, 1]), "one id twice");
}

#[test]
fn shares_that_do_not_fit_together_are_left_out() {
    let world = World::new();
    let other = world.two_rows(ALLOWED).header.signed;
    let mixed = world
        .resigned(world.two_rows(ALLOWED), |signed| signed.sealed[1] = other.sealed[1].clone());
    world.expect_left_out(&mixed, "at b: it gives the servers inconsistent shares");
    let swapped = world.resigned(world.two_rows(ALLOWED), |signed| signed.sealed.swap(1, 2));
    world.expect_left_out(&swapped, "cannot be decrypted");
    world.expect_left_out(
        &world.resigned(world.two_rows(ALLOWED), |signed| signed.rows = 3),
        "columns",
    );
}

#[test]
fn a_submission_cannot_be_copied_forged_or_changed() {
    let world = World::new();
    let own = world.cheater.card().fields();
    let copied = world.resigned(world.honest(0), |signed| signed.owner = own);
    world.expect_left_out(&copied, "sealed for another study, owner or server");

    // It would displace the honest one, which is older.
    let forged = world.resigned(world.two_rows(ALLOWED), |signed| {
        (signed.owner, signed.made) = (world.honest[0].card().fields(), u64::MAX);
    });
    world.expect_left_out(&forged, "submitted nothing");

    let mut changed = world.two_rows(ALLOWED);
    changed.body[32] ^= 1;
    world.expect_left_out(&changed, "damaged");
}
