//! Holders who are offline review a request, and each answers with a partial.
//!
//! `cargo run --release -p biprime --example by_files`

use biprime::{Hash, KeyOptions, Keyring, Local, Partial, Request, Result};

fn main() -> Result<()> {
    let key = Local::new(3).generate(&KeyOptions::default().bits(2048), drop)?;
    let release = &b"the contents of a release"[..];
    let request = Request::sign(&key.record, Hash::Sha256, "release.tar", release)?;

    let mut partials = Vec::new();
    for share in &key.shares[..2] {
        // On the holder's own machine.
        let request = Request::from_bytes(&request.to_bytes())?;
        for (label, value) in request.describe() {
            println!("party {} sees {label}: {value}", share.party());
        }
        partials.push(Partial::from_bytes(&request.approve(share)?.to_bytes())?);
    }

    let on_rejected = |error: &_| eprintln!("{error}");
    let signed = request.combine(&key.record, &partials, &Keyring::default(), on_rejected)?;
    key.record.public_key().verify(Hash::Sha256, release, &signed.bytes)
}

#[test]
#[ignore = "makes a key of full size; `./check --full` runs it"]
fn it_runs() -> Result<()> {
    main()
}
