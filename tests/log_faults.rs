//! A server whose audit log meets a bad disk, or is changed under it.

use biprime::ErrorReason::Unwritable;
use serde_json::Value;

use crate::harness::{project, wait_until};
use crate::servers::Servers;

const SIGN: &str = "biprime sign --service keys.toml --in message --out message.sig";
const CHECK: &str = "biprime check-log --card alice.card";
const OK: &str = r#"{"status":"ok"} 200"#;

/// Alice, whom every signature needs, on the disk of `faulty_disk.c`.
struct Alice(Servers);

impl Alice {
    fn new() -> Self {
        let source = project().join("tests/faulty_disk.c");
        let prepare = format!("cc -shared -fPIC -o disk.so '{}'", source.display());
        let mut alice = Self(Servers::new(&[("keys", "--bits 512")], &prepare, "--allow app.card"));
        alice.0.kill(2);
        alice.restart("rm alice.log");
        alice
    }

    /// Runs `script` while she is down.
    fn restart(&mut self, script: &str) {
        self.0.running[0].signal("KILL");
        self.0.running.remove(0).finish();
        self.ok(script);
        let alice = self.0.start_with("LD_PRELOAD=./disk.so", 0);
        self.0.running.insert(0, alice);
    }

    #[track_caller]
    fn ok(&self, script: &str) -> String {
        self.0.scratch().ok(script)
    }

    fn get(&self, path: &str) -> String {
        self.ok(&format!("curl -s -w ' %{{http_code}}' --noproxy '*' {}{path}", self.0.metrics[0]))
    }

    fn count_said(&self, words: &str) -> usize {
        self.0.running[0].printed()[1].matches(words).count()
    }

    fn await_said(&self, words: &str) {
        wait_until(words, || self.count_said(words) > 0);
    }

    /// Her health and the operator must be told `cause`, but only the operator the log's name.
    fn await_fault(&self, cause: &str) {
        wait_until(cause, || self.get("/v1/health").contains(cause));
        let health = self.get("/v1/health");
        assert!(health.ends_with(" 503") && !health.contains("alice.log"), "{health}");
        assert!(self.get("/metrics").contains("biprime_healthy 0"));
        self.await_said(&format!(
            "alice.log cannot be written, and no partial is given until it can: {cause}"
        ));
    }

    /// She must recover with no request to sign.
    fn repair(&self, script: &str) {
        let before = self.count_said("recovered: ");
        self.ok(script);
        wait_until("her recovery", || self.count_said("recovered: ") > before);
        wait_until("her health", || self.get("/v1/health") == OK);
    }

    fn events(&self) -> Vec<String> {
        let event = |line| serde_json::from_str::<Value>(line).unwrap()["event"].clone();
        let log = self.0.scratch().text("alice.log");
        log.lines().map(|line| event(line).as_str().unwrap().to_owned()).collect()
    }
}

#[test]
fn a_failed_write_is_told_once_and_rolled_back_and_health_recovers() {
    let alice = Alice::new();
    for (faults, cause) in
        [("full", "No space left on device"), ("failing uncuttable", "Input/output error")]
    {
        alice.ok(&format!("touch {faults}"));
        for _ in 0..2 {
            alice.0.scratch().run(SIGN).expect(3, &["audit log cannot be written", cause]);
        }
        alice.await_fault(cause);
        alice.repair(&format!("rm {faults}"));
        assert_eq!(alice.count_said(cause), 1);
    }
    alice.ok(&format!("{SIGN}; {CHECK} alice.log"));
    assert_eq!(alice.events(), ["start", "resume", "resume", "granted"]);
}

#[test]
fn a_stalled_disk_is_unhealthy_and_requests_end() {
    let alice = Alice::new();
    alice.ok("touch stalled; sed -i 's/^timeout = 10/timeout = 50/' keys.toml");
    for _ in 0..2 {
        alice.0.scratch().run(SIGN).expect(3, &["alice at", "its disk has stalled"]);
    }
    alice.await_fault("its disk has stalled");
    alice.repair("rm stalled");
    alice.ok(&format!("{SIGN}; {CHECK} alice.log"));
}

#[test]
fn a_reload_holds_while_the_log_is_out_of_order_and_is_logged_afterwards() {
    let alice = Alice::new();
    alice.ok("touch failing; cp bob.card app.card");
    alice.0.running[0].signal("HUP");
    alice.await_said("reloaded");
    alice.await_fault("Input/output error");
    alice.repair("rm failing");
    assert_eq!(alice.events(), ["start", "resume", "reload"]);
    alice.0.scratch().run(SIGN).expect(3, &["does not allow this client"]);
}

#[test]
fn an_idle_server_notices_what_is_done_to_its_log() {
    let alice = Alice::new();
    alice.ok("mv alice.log 1.log; mkdir alice.log");
    alice.await_fault("Is a directory");
    alice.repair("rmdir alice.log");

    alice.ok("cp alice.log 2.log; rm alice.log");
    alice.await_said("deleted or emptied; it goes on with entry 3");
    alice.ok(&format!("{SIGN}; cp alice.log 3.log; : > alice.log"));
    alice.await_said("deleted or emptied; it goes on with entry 4");
    alice.ok(&format!("{SIGN}; {SIGN}; {CHECK} 1.log 2.log 3.log alice.log"));

    // The server must not take up the chain where a forger has cut it.
    alice.ok("truncate -s -10 alice.log");
    alice.await_said("will show a break before entry 6");
    alice.ok(SIGN);
    alice.0.scratch().run(&format!("{CHECK} alice.log")).expect(4, &["line 2: it does not follow"]);
}

#[test]
fn a_torn_line_is_removed_and_a_whole_one_is_kept() {
    let mut alice = Alice::new();
    for damage in [
        r#"printf '{"version":2,"numb' >> alice.log"#,
        "head -c 99 /dev/zero >> alice.log",
        "truncate -s -1 alice.log",
        r"sed -i 's/$/\r/' alice.log",
    ] {
        alice.restart(damage);
    }
    assert_eq!(alice.0.scratch().json(&format!("{CHECK} alice.log"))["entries"], 5);

    for (contents, cause) in [
        (r#"{"version":1,"name":"no log"}"#, "another kind of file"),
        ("{\"version\":3,\"number\":1}\n", "needs a newer biprime"),
        (r#"{"version":3,"number":1,"pre"#, "needs a newer biprime"),
    ] {
        let scratch = alice.0.scratch();
        scratch.write("carol.log", contents);
        scratch.refused_as(Unwritable, &alice.0.command(2), &["carol.log", cause]);
        assert_eq!(scratch.text("carol.log"), contents);
    }
}
