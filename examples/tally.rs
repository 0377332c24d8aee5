//! A vote: entries are added while they are encrypted, a quorum opens their sum, and anyone verifies it.
//!
//! `cargo run --release -p biprime --example tally`

use biprime::tally::{Entries, Tally, TallyOptions, TallyResult, Totals};
use biprime::{Identity, KeyOptions, Local, Quorum, Result, Usage};

fn main() -> Result<()> {
    let options = KeyOptions::default().bits(2048).usage(Usage::Tally);
    let key = Local::new(3).generate(&options, drop)?;

    let voters = ["ada", "bob", "cy"].map(|name| Identity::generate(name, None));
    let voters = voters.into_iter().collect::<Result<Vec<_>>>()?;
    let roll = voters.iter().map(|voter| voter.card().clone()).collect();
    let tally = Tally::new(&key.record, &TallyOptions::one_of(&["yes", "no"]).voters(roll))?;

    let mut entries = Entries::default();
    for (voter, vote) in voters.iter().zip(["yes", "no", "yes"]) {
        entries = entries.entry(voter.card().name(), tally.enter(vote, Some(voter))?);
    }
    let count = tally.count(&entries, drop)?;
    let outcome = Quorum::from_shares(key.shares)?.perform(&count.request(&key.record)?)?;

    let result = TallyResult::from_bytes(&outcome.bytes)?;
    tally.verify(&result, &count)?;
    assert!(matches!(result.totals(), Totals::Counts(counts) if counts["yes"] == 2));
    Ok(())
}

#[test]
#[ignore = "makes a key of full size; `./check --full` runs it"]
fn it_runs() -> Result<()> {
    main()
}
