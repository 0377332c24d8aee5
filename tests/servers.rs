//! Three servers as processes, with keys and a client.

use std::net::TcpStream;

use biprime::service::ClientConfig;
use biprime::{Keyring, Quorum};

use crate::harness::{Running, Scratch, wait_until};
use crate::meeting::{Meeting, NAMES, free_port};

pub struct Servers {
    pub meeting: Meeting,
    pub running: Vec<Running>,
    /// Where each serves its metrics.
    pub metrics: Vec<String>,
    options: String,
}

impl Servers {
    /// Each of `keys` is a name and the options that make it. It gets a folder, and `NAME.toml` for
    /// the client `app`. `prepare` is a script that runs before the servers start.
    pub fn new(keys: &[(&str, &str)], prepare: &str, options: &str) -> Self {
        let meeting = Meeting::new(3);
        meeting.scratch.ok("biprime identity new --name app --out app; mkdir held-1 held-2 held-3");
        for (name, options) in keys {
            meeting.scratch.ok(&format!(
                "biprime keygen --local --insecure-size --security passive {options} --out {name}
                 for party in 1 2 3; do cp {name}/party-$party.share held-$party/{name}.share; done
                 biprime client new --group alice.toml --key {name}/key.json --identity app.identity --out {name}.toml"
            ));
        }
        meeting.scratch.ok(prepare);
        let metrics = (0..3).map(|_| format!("127.0.0.1:{}", free_port())).collect();
        let mut servers = Self { meeting, running: Vec::new(), metrics, options: options.into() };
        servers.running = (0..3).map(|index| servers.start(index)).collect();
        servers
    }

    pub fn command(&self, index: usize) -> String {
        let party = Meeting::party(NAMES[index]);
        let name = NAMES[index];
        let number = index + 1;
        format!(
            "biprime serve {party} --share held-{number} --audit-log {name}.log --metrics {} {}",
            self.metrics[index], self.options
        )
    }

    pub fn start(&self, index: usize) -> Running {
        self.start_with("", index)
    }

    /// `environment` holds assignments for the shell.
    pub fn start_with(&self, environment: &str, index: usize) -> Running {
        let server = self.scratch().start(&format!("{environment} {}", self.command(index)));
        wait_until("the server's first word", || server.printed()[1].ends_with('\n'));
        assert!(server.printed()[1].starts_with("serving"), "{:?}", server.printed());
        server
    }

    pub fn kill(&self, index: usize) {
        self.running[index].signal("KILL");
        wait_until("the port to close", || {
            TcpStream::connect(&self.meeting.addresses[index]).is_err()
        });
    }

    /// Has every server read its files again, and returns what the last one said.
    pub fn reload(&self) -> String {
        let reload = |server: &Running| {
            let before = server.printed()[1].len();
            server.signal("HUP");
            wait_until("a reload", || server.printed()[1][before..].ends_with('\n'));
            server.printed()[1][before..].to_owned()
        };
        self.running.iter().map(reload).collect::<Vec<_>>().swap_remove(2)
    }

    pub fn scratch(&self) -> &Scratch {
        &self.meeting.scratch
    }

    pub fn quorum(&self, key: &str) -> Quorum {
        let config = ClientConfig::load(self.scratch().path(&format!("{key}.toml"))).unwrap();
        Quorum::from_service(&config, &Keyring::default()).unwrap()
    }
}
