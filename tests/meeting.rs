//! Groups of real processes on loopback, and a wire that can be tapped, frozen or cut.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crate::harness::{Running, SMALL, Scratch, wait_until};

pub const NAMES: [&str; 5] = ["alice", "bob", "carol", "dave", "erin"];

/// A port that no other test is given, below those that the system hands out.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let next = || 10_000 + (std::process::id() % 40) as u16 * 500 + TAKEN.fetch_add(1, SeqCst);
    std::iter::repeat_with(next)
        .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap()
}

/// Identities and a group. Each party has its own copy of the group, and its own folder.
pub struct Meeting {
    pub scratch: Scratch,
    pub addresses: Vec<String>,
}

impl Meeting {
    pub fn new(parties: usize) -> Self {
        Self::on_hosts(&vec!["127.0.0.1"; parties])
    }

    pub fn on_hosts(hosts: &[&str]) -> Self {
        let scratch = Scratch::new();
        let names = &NAMES[..hosts.len()];
        let addresses: Vec<String> =
            hosts.iter().map(|host| format!("{host}:{}", free_port())).collect();
        for (name, address) in names.iter().zip(&addresses) {
            scratch.ok(&format!(
                "biprime identity new --name {name} --address '{address}' --out {name}"
            ));
        }
        let cards = names.join(".card ");
        names.iter().for_each(|name| {
            _ = scratch.ok(&format!("biprime group new {cards}.card --out {name}.toml"))
        });
        Self { scratch, addresses }
    }

    pub fn party(name: &str) -> String {
        format!("--group {name}.toml --identity {name}.identity")
    }

    pub fn keygen(name: &str, options: &str) -> String {
        let size = if options.contains("--bits") { "" } else { SMALL };
        format!("biprime keygen {} {size} --no-encrypt --out {name} {options}", Self::party(name))
    }

    pub fn start(&self, name: &str, options: &str) -> Running {
        self.scratch.start(&Self::keygen(name, options))
    }

    pub fn wait_until_listening(&self, index: usize) {
        wait_until("a party to listen", || TcpStream::connect(&self.addresses[index]).is_ok());
    }

    /// Leads every connection from or to one party over a wire.
    pub fn wire(&self, index: usize) -> Wire {
        let wire = Wire(Arc::default());
        for (caller, name) in NAMES.iter().enumerate().take(self.addresses.len()) {
            for (called, address) in self.addresses.iter().enumerate() {
                if caller != called && (caller == index || called == index) {
                    let file = format!("{name}.toml");
                    let tap = wire.lead_to(address.clone());
                    self.scratch.write(&file, self.scratch.text(&file).replace(address, &tap));
                }
            }
        }
        wire
    }
}

pub struct Wire(Arc<State>);

#[derive(Default)]
struct State {
    frozen: AtomicBool,
    cut: AtomicBool,
    sockets: Mutex<Vec<TcpStream>>,
    /// For each connection: whom it went to, and all that the caller sent.
    recordings: Mutex<Vec<(String, Vec<u8>)>>,
}

impl Wire {
    /// Nothing passes any more, and nobody is told.
    pub fn freeze(&self) {
        self.0.frozen.store(true, SeqCst);
    }

    /// Every connection ends.
    pub fn cut(&self) {
        self.0.cut.store(true, SeqCst);
        self.0
            .sockets
            .lock()
            .unwrap()
            .iter()
            .for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
    }

    pub fn recordings(&self) -> Vec<(String, Vec<u8>)> {
        self.0.recordings.lock().unwrap().clone()
    }

    /// Waits until `count` connections have carried a handshake, and then a while longer.
    pub fn wait_for_connections(&self, count: usize) {
        wait_until("connections", || {
            self.recordings().iter().filter(|(_, sent)| sent.len() > 1700).count() >= count
        });
        thread::sleep(Duration::from_millis(200));
    }

    fn lead_to(&self, target: String) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = self.0.clone();
        let address = listener.local_addr().unwrap().to_string();
        thread::spawn(move || {
            for caller in listener.incoming().flatten().take_while(|_| !state.cut.load(SeqCst)) {
                let Ok(called) = TcpStream::connect(&target) else { continue };
                let mut recordings = state.recordings.lock().unwrap();
                recordings.push((target.clone(), Vec::new()));
                carry(&state, &caller, &called, Some(recordings.len() - 1));
                carry(&state, &called, &caller, None);
                state.sockets.lock().unwrap().extend([caller, called]);
            }
        });
        address
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.cut();
    }
}

fn carry(state: &Arc<State>, from: &TcpStream, to: &TcpStream, recording: Option<usize>) {
    let state = state.clone();
    let mut from = from.try_clone().unwrap();
    let mut to = to.try_clone().unwrap();
    to.set_nodelay(true).unwrap();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            recording.inspect(|&index| {
                state.recordings.lock().unwrap()[index].1.extend(&buffer[..length])
            });
            if !state.frozen.load(SeqCst) && to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        if !state.frozen.load(SeqCst) {
            drop(to.shutdown(Shutdown::Write));
        }
    });
}
