//! The manual's commands, run as they are printed. Only the full check keeps their key sizes.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use crate::harness::{SMALL, Scratch, is_full, project};
use crate::meeting::free_port;
use crate::modulus::TINY;

/// The `sh` blocks of a page.
pub fn blocks(page: &str) -> Vec<String> {
    let text = std::fs::read_to_string(project().join(page)).unwrap();
    let text = if is_full() || page == "README.md" {
        text
    } else if ["docs/authority.md", "docs/signing.md"].contains(&page) {
        // Their verifiers take no short key, and splitting one is quicker than making one.
        text.replace(
            "biprime keygen --local --bits 2048",
            "openssl genrsa | biprime import --key -",
        )
    } else {
        shrunk(&text)
    };
    text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

fn shrunk(text: &str) -> String {
    let text = text.replace("--bits 2048 --out trial", &format!("{TINY} --out trial"));
    text.replace("--bits 2048", SMALL)
}

#[test]
fn the_readmes_first_screen_works() {
    let scratch = Scratch::new();
    scratch.write("README.md", "something to sign");
    let script = blocks("README.md")[0].replace("cargo run --release --", "biprime");
    assert!(scratch.ok(&script).ends_with("Verified OK\n"));
}

/// The page shows Alice's commands. Each operator runs them in a folder of their own.
#[test]
fn the_ceremony_can_be_followed() {
    let operators = ["alice", "bob", "carol"];
    let addresses = operators.map(|_| format!("127.0.0.1:{}", free_port()));
    let scratch = Scratch::new();
    let each_runs = |script: &str| {
        let running = [0, 1, 2].map(|index| {
            let script = script
                .replace("alice.example.org:7001", &addresses[index])
                .replace("--name alice", &format!("--name {}", operators[index]))
                .replace("--out alice", &format!("--out {}", operators[index]))
                .replace("alice.identity", &format!("{}.identity", operators[index]))
                .replace("party-1", &format!("party-{}", index + 1));
            scratch.start(&format!("mkdir -p {0}; cd {0}\n{script}", operators[index]))
        });
        running.map(|operator| operator.finish().expect(0, &[]).stdout)
    };
    let [identity, group, keygen, check] = &blocks("docs/ceremony.md")[..] else {
        panic!("four steps")
    };

    each_runs(identity);
    scratch
        .ok("mkdir post; cp */*.card post; for name in alice bob carol; do cp post/* $name; done");
    let [shown, others @ ..] = each_runs(group);
    assert!(shown.contains("fingerprint") && others.iter().all(|other| *other == shown));
    // In place of the prompts.
    let passphrase = "export BIPRIME_PASSPHRASE=$PWD";
    each_runs(&format!("{passphrase}\n{keygen}"));
    for shown in each_runs(&format!("{passphrase}\n{check}")) {
        assert!(
            shown.contains("every party's signature is good")
                && shown.contains("the share matches")
        );
    }
    scratch.ok("cmp alice/keys/public.pem bob/keys/public.pem; cmp alice/keys/ceremony.json carol/keys/ceremony.json");
}

#[test]
fn the_service_can_be_set_up() {
    let ports = format!("ports=(0 {} {} {})\n", free_port(), free_port(), free_port());
    let script = blocks("docs/service.md").concat().replace("700$n", "${ports[n]}");
    let shown = Scratch::new().ok(&format!("trap 'kill $(jobs -p) || true' EXIT\n{ports}{script}"));
    assert!(shown.contains("Verified OK\n2 entries are chained"), "{shown}");
}

#[test]
fn each_walk_through_can_be_followed() {
    for (page, expected) in [
        ("requests", "Verified OK"),
        ("tokens", "\"sub\":\"deploy\""),
        ("authority", "www.pem: OK"),
        ("paillier", "\n950.75\n"),
        ("tally", "  2 yes\n"),
        ("compute", "422000.5"),
        ("modulus", "the audit has passed"),
        ("key-life", "Erased epoch1/party-1.share"),
    ] {
        let shown = Scratch::new().ok(&blocks(&format!("docs/{page}.md")).concat());
        assert!(shown.contains(expected), "{page}: {shown}");
    }
}

#[test]
fn a_release_is_signed_through_an_inbox_and_apt_git_and_rpm_verify_it() {
    let scratch = Scratch::new();
    if !scratch
        .has("gpg gpgv git apt-get apt-ftparchive rpmbuild rpmsign", "the signing of a release")
    {
        return;
    }
    scratch.write("app.spec", "Name: app\nVersion: 1\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n%description\n%files\n");
    let prepare = "export HOME=$PWD; trap 'kill $(jobs -p); gpgconf --kill all' EXIT
        git config --global user.name Release; git config --global user.email release@example.org
        rpmbuild --quiet -bb app.spec; mv rpmbuild/RPMS/noarch/*.rpm app.rpm";
    let shown = scratch.ok(&format!("{prepare}\n{}", blocks("docs/signing.md").concat()));
    assert!(
        shown.contains("approved by   party 1, party 3")
            && shown.ends_with("digests signatures OK\n"),
        "{shown}"
    );
    assert!(scratch.text("shown.txt").contains("| tag v1.0"));

    // With its own state, and no list but ours.
    let update = "rm -rf lists; mkdir -p lists/partial; apt-get update --error-on=any -o Dir::Etc::SourceList=$PWD/release.list \
                  -o Dir::Etc::SourceParts=- -o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD -o APT::Sandbox::User=$(id -un)";
    scratch.ok(update);
    scratch
        .run(&format!("sed -i 's/^Date:/Label: x\\n&/' repo/InRelease; {update}"))
        .expect(100, &["BADSIG"]);
}

#[test]
fn completions_and_man_pages_cover_every_command() {
    let scratch = Scratch::new();
    let offered = scratch
        .ok("source <(biprime completions bash); COMP_WORDS=(biprime audit --sh) COMP_CWORD=2
         _biprime biprime --sh audit; echo ${COMPREPLY[@]}");
    assert_eq!(offered, "--shard\n");
    assert!(scratch.ok("biprime man").contains(".TH biprime 1"));
    scratch.ok("biprime man --out man1; grep -q 'least.-parties' man1/biprime-modulus.1");
}

#[test]
fn the_module_is_found_beside_the_program_or_in_its_lib() {
    let scratch = Scratch::new();
    let name = format!("{DLL_PREFIX}biprime_pkcs11{DLL_SUFFIX}");
    scratch.ok("mkdir bin lib; cp $(which biprime) bin");
    scratch.refused("bin/biprime pkcs11", &["add --build"]);
    scratch.refused("bin/biprime pkcs11 --build --source lib", &["no clone of biprime"]);
    for folder in ["lib", "bin"] {
        let found = scratch.ok(&format!("touch {folder}/{name}; bin/biprime pkcs11"));
        assert!(found.ends_with(&format!("/{folder}/{name}\n")), "{found}");
    }
}

#[test]
fn the_help_lists_every_command_once_under_a_job() {
    let scratch = Scratch::new();
    let help = scratch.ok("biprime --help");
    assert!(help.contains("\nMake a key:\n  identity "), "{help}");
    scratch.ok("biprime man --out man");
    for page in scratch.list("man") {
        let Some(name) = page.strip_prefix("biprime-") else { continue };
        let name = name.trim_end_matches(".1");
        let is_command = scratch.run(&format!("biprime {name} --help")).status == Some(0);
        assert_eq!(
            help.matches(&format!("\n  {name} ")).count(),
            usize::from(is_command),
            "{name}"
        );
    }
}

#[test]
fn the_study_can_be_followed() {
    let scratch = Scratch::new();
    scratch.ok(&blocks("docs/study.md").concat());
    let expected =
        "gender,count,mean,median\nF,3,60166.8333333333,58000\nM,3,65666.6666666667,61000\nX,,,\n";
    assert_eq!(scratch.text("results/query-1.csv"), expected);
}
