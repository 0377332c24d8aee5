//! Numbers are added while they are encrypted, and a quorum decrypts only the sum.
//!
//! `cargo run --release -p biprime --example tally`

use biprime::paillier::PaillierKey;
use biprime::{KeyOptions, Local, Quorum, Request, Result, Usage};

fn main() -> Result<()> {
    let options = KeyOptions::default().bits(2048).usage(Usage::Paillier);
    let key = Local::new(3).generate(&options, drop)?;
    let public = PaillierKey::of(&key.record)?;

    let mut sum = public.encrypt("0")?;
    for number in ["12.5", "-3", "40"] {
        sum = public.add(&sum, &public.encrypt(number)?)?;
    }

    let request = Request::paillier(&key.record, &sum)?;
    let decrypted = Quorum::from_shares(key.shares)?.perform(&request)?;
    assert_eq!(*decrypted.bytes, b"49.5\n");
    Ok(())
}

#[test]
#[ignore = "makes a key of full size; `./check --full` runs it"]
fn it_runs() -> Result<()> {
    main()
}
