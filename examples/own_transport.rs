//! Three parties make a key over a transport of their own, here channels between threads.
//!
//! `cargo run --release -p biprime --example own_transport`

use std::error::Error;
use std::io;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use biprime::{Group, Hash, Identity, KeyFolder, KeyOptions, Member, Quorum, Transport};

type Letter = (usize, Vec<u8>);

/// A party's own letter box, and the slot of everyone's.
struct Post {
    me: usize,
    slots: Vec<Sender<Letter>>,
    letters: Mutex<Receiver<Letter>>,
}

impl Transport for Post {
    fn send(&self, to: usize, message: &[u8]) -> io::Result<()> {
        self.slots[to - 1].send((self.me, message.to_vec())).map_err(io::Error::other)
    }

    fn receive(&self, patience: Duration) -> io::Result<Option<Letter>> {
        let letters = self.letters.lock().map_err(|_| io::Error::other("a reader has panicked"))?;
        Ok(letters.recv_timeout(patience).ok())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let identities = ["alice", "bob", "carol"].map(|name| Identity::generate(name, None));
    let identities = identities.into_iter().collect::<Result<Vec<_>, _>>()?;
    let group = Group::new(identities.iter().map(|one| one.card().clone()).collect())?;
    let (slots, boxes): (Vec<_>, Vec<_>) = identities.iter().map(|_| channel()).unzip();
    let scratch = tempfile::tempdir()?;

    let mut parties = Vec::new();
    for (identity, letters) in identities.into_iter().zip(boxes) {
        let folder = KeyFolder::prepare(scratch.path().join(identity.card().name()))?;
        let member = Member::new(group.clone(), identity)?;
        let post = Post { me: member.party(), slots: slots.clone(), letters: letters.into() };
        let member = member.transport(post);
        let options = KeyOptions::default().bits(2048);
        parties.push(std::thread::spawn(move || member.generate(&options, folder, drop)));
    }
    let mut shares = Vec::new();
    for party in parties {
        shares.extend(party.join().map_err(|_| "a party has panicked")??.shares);
    }

    let quorum = Quorum::from_shares(shares.split_off(1))?;
    let signature = quorum.sign(Hash::Sha256, &b"hello"[..])?;
    let public = shares[0].record().public_key();
    public.verify(Hash::Sha256, &b"hello"[..], &signature)?;
    println!("made and used the key {}", public.fingerprint());
    Ok(())
}

#[test]
fn it_runs() -> Result<(), Box<dyn Error>> {
    main()
}
