//! Bob fails, and Alice must end in good order. Both are real processes. Carol runs in the test,
//! where holding her at a stage holds the whole ceremony there.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Once;
use std::time::Duration;

use biprime::{ErrorKind, Group, Identity, KeyFolder, KeyOptions, Member, Progress};

use crate::harness::{Running, SMALL, Scratch, skipped, wait_until};
use crate::meeting::{Meeting, Wire};

const TIMEOUT: &str = "--timeout 4";
const ADVICE: &str = "have each operator run `biprime info`";

#[derive(Clone, Copy, PartialEq, Debug)]
enum Fault {
    Silent,
    Killed,
    Disconnected,
    Partitioned,
    CtrlC,
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Stage {
    Start,
    Middle,
    Saving,
}

impl Fault {
    fn strike(self, bob: &Running, wire: &Wire) {
        match self {
            Self::Silent => bob.signal("STOP"),
            Self::Killed => bob.signal("KILL"),
            Self::Disconnected => wire.cut(),
            Self::Partitioned => wire.freeze(),
            Self::CtrlC => bob.signal("INT"),
        }
        // For the signal to be handled.
        std::thread::sleep(Duration::from_millis(300));
    }
}

/// Runs Carol, and `action` when she first comes to a stage that `is_stage` accepts.
fn carol(
    scratch: &Scratch,
    is_stage: impl Fn(&Progress) -> bool + Sync,
    action: impl Fn() + Sync,
) -> biprime::Result<()> {
    let identity = Identity::load(scratch.path("carol.identity"), &Default::default())?;
    let member = Member::new(Group::load(scratch.path("carol.toml"))?, identity)?
        .timeout(Duration::from_secs(4));
    let options = KeyOptions::default().bits(1024).insecure_size(true);
    let once = Once::new();
    let progress = |progress| {
        if is_stage(&progress) {
            once.call_once(&action);
        }
    };
    member.generate(&options, KeyFolder::prepare(scratch.path("carol"))?, progress).map(drop)
}

/// A folder holds nothing, or a whole key of which its owner was told.
fn check_folder(scratch: &Scratch, name: &str, error: &str) {
    if error.contains(ADVICE) {
        assert_eq!(scratch.list(name).len(), 4);
        scratch.ok(&format!(
            "biprime info {name}/*.share --key {name}/key.json; biprime info {name}/ceremony.json"
        ));
    } else {
        assert_eq!(scratch.list(name), [""; 0], "{name}: {error}");
    }
}

fn suffer(fault: Fault) {
    for stage in [Stage::Start, Stage::Middle, Stage::Saving] {
        let meeting = Meeting::new(3);
        let scratch = &meeting.scratch;
        let wire = meeting.wire(1);
        let alice = meeting.start("alice", TIMEOUT);
        let bob = meeting.start("bob", TIMEOUT);
        if stage == Stage::Start {
            wire.wait_for_connections(2);
            fault.strike(&bob, &wire);
        }
        let is_stage = |progress: &Progress| match stage {
            Stage::Start => false,
            Stage::Middle => matches!(progress, Progress::Testing),
            Stage::Saving => matches!(progress, Progress::Saving),
        };
        let strike = || {
            // Bob gets as far as he can: when saving, that is with his files written but unnamed.
            std::thread::sleep(Duration::from_millis(300));
            fault.strike(&bob, &wire);
        };
        let error = carol(scratch, is_stage, strike).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Absent && error.suspects().contains(&2),
            "{fault:?} {stage:?}: {error}"
        );
        let alice = alice.finish().expect(3, &["bob"]);
        assert_eq!(
            alice.stderr.contains("bob stopped and reports: interrupted"),
            fault == Fault::CtrlC
        );
        assert!(stage == Stage::Saving || !alice.stderr.contains(ADVICE));
        check_folder(scratch, "alice", &alice.stderr);
        check_folder(scratch, "carol", &error.to_string());
        if !matches!(fault, Fault::Silent | Fault::Killed) {
            bob.finish().expect(3, &[]);
        }
        check_folder(scratch, "bob", "");
    }
}

#[test]
fn a_silent_party_is_named() {
    suffer(Fault::Silent);
}

#[test]
fn a_killed_party_is_named() {
    suffer(Fault::Killed);
}

#[test]
fn a_disconnected_party_is_named() {
    suffer(Fault::Disconnected);
}

#[test]
fn a_party_behind_a_partition_is_named() {
    suffer(Fault::Partitioned);
}

#[test]
fn a_party_that_gets_ctrl_c_is_named() {
    suffer(Fault::CtrlC);
}

#[test]
fn a_late_party_is_named_with_its_address() {
    let meeting = Meeting::new(3);
    for party in ["alice", "carol"].map(|name| meeting.start(name, "--timeout 3 --json")) {
        let finished = party.finish().expect(3, &[&format!("bob at {}", meeting.addresses[1])]);
        assert_eq!(finished.json()["suspects"], serde_json::json!([2]));
    }
    check_folder(&meeting.scratch, "alice", "");
}

#[test]
fn a_party_that_misses_the_last_word_keeps_its_share() {
    let meeting = Meeting::new(3);
    let scratch = &meeting.scratch;
    let wire = meeting.wire(1);
    let alice = meeting.start("alice", "");
    let bob = meeting.start("bob", "");
    let cut_after_bobs_word = || {
        wait_until("Bob's files", || scratch.list("bob").len() == 4);
        std::thread::sleep(Duration::from_secs(1));
        wire.cut();
    };
    carol(scratch, |progress| *progress == Progress::Confirming, cut_after_bobs_word).unwrap();
    alice.finish().expect(0, &[]);
    let fingerprint = scratch.json("biprime info alice/key.json")["fingerprint"].clone();
    bob.finish().expect(3, &["carol", "bob/party-2.share", ADVICE, fingerprint.as_str().unwrap()]);
    scratch.sign_and_verify(
        "--share bob/party-2.share --share carol/party-3.share",
        "alice/public.pem",
    );
}

#[test]
fn a_full_disk_is_found_before_the_ceremony_or_leaves_nobody_a_key() {
    let meeting = Meeting::new(3);
    let scratch = &meeting.scratch;
    let mount = |size: &str| format!("mkdir -p bob; mount -t tmpfs -o size={size} none bob");
    if scratch.run(&format!("unshare -rm sh -c '{}'", mount("1m"))).status != Some(0) {
        return skipped("a full disk, since this machine gives no private mounts");
    }
    let keygen = Meeting::keygen("bob", "");
    scratch.refused(
        &format!("unshare -rm sh -c '{}; {keygen}'", mount("4k")),
        &["bob", "No space left"],
    );

    let fill = "until [ -e go ]; do sleep 0.02; done; cat /dev/zero > bob/filler; touch full";
    let script =
        format!("{}; ({fill}) & {keygen}; status=$?; ls -A bob > left; exit $status", mount("1m"));
    let alice = meeting.start("alice", "");
    let bob = scratch.start(&format!("unshare -rm sh -c '{script}'"));
    let fill_the_disk = || {
        scratch.write("go", "");
        wait_until("the disk to fill", || scratch.path("full").exists());
    };
    let error =
        carol(scratch, |progress| *progress == Progress::Testing, fill_the_disk).unwrap_err();
    assert_eq!((error.kind(), error.suspects()), (ErrorKind::Absent, &[2][..]));
    bob.finish().expect(2, &["party-2.share", "No space left"]);
    alice.finish().expect(3, &["bob", "No space left"]);
    assert_eq!(scratch.text("left"), "filler\n");
    ["alice", "carol"].iter().for_each(|name| check_folder(scratch, name, ""));
}

#[test]
fn ctrl_c_ends_a_local_run_and_leaves_no_file() {
    let scratch = Scratch::new();
    let run = scratch.start(&format!("biprime keygen --local {SMALL} --latency 500 --out keys"));
    wait_until("the folder", || scratch.path("keys").exists());
    std::thread::sleep(Duration::from_secs(1));
    run.signal("INT");
    run.finish().expect(3, &["interrupted"]);
    check_folder(&scratch, "keys", "");
}

#[test]
fn strangers_in_the_middle_and_while_saving_disturb_nothing() {
    for stage in [Progress::Testing, Progress::Saving, Progress::Confirming] {
        let meeting = Meeting::new(3);
        let wire = meeting.wire(1);
        let target = &meeting.addresses[0];
        let others = ["alice", "bob"].map(|name| meeting.start(name, ""));
        let pester = || {
            let (_, replay) = wire
                .recordings()
                .into_iter()
                .find(|(to, sent)| to == target && sent.len() > 5000)
                .unwrap();
            let idle: Vec<_> = (0..200).map(|_| TcpStream::connect(target).unwrap()).collect();
            for (mut socket, bytes) in
                idle.iter().rev().zip([&replay[..], &[255; 100_000], b"GET /\r\n"])
            {
                drop(socket.write_all(bytes));
                drop(socket.read_to_end(&mut Vec::new()));
            }
        };
        carol(&meeting.scratch, |progress| *progress == stage, pester).unwrap();
        others.into_iter().for_each(|party| _ = party.finish().expect(0, &[]));
    }
}
