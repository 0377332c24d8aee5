//! Listing, profiles, OCSP, renewal and cross-signing.

use biprime::ErrorReason::{Damaged, Forbidden, InvalidInput};
use openssl::x509::X509;

use super::{LOWER, issue, lower, request, root};
use crate::harness::{QUORUM, Scratch};
use crate::requests::approve;

fn serial_of(scratch: &Scratch, file: &str) -> String {
    scratch.ok(&format!("openssl x509 -in {file} -noout -serial")).trim()["serial=".len()..]
        .to_lowercase()
}

#[test]
fn certificates_are_listed_shown_and_revoked_by_serial() {
    let scratch = root("");
    request(&scratch, "ed25519", "-subj /CN=a.example.org");
    let said = scratch.ok(&issue("--csr leaf.csr --profile server --days 398 --out long.pem"));
    scratch.ok("biprime ca issue --csr leaf.csr --profile client --days 9 --key keys/key.json --request job.request");
    approve(&scratch, "");
    let combine =
        "biprime combine job.request 2.partial 3.partial --key keys/key.json --out short.pem";
    scratch.ok(&format!(
        "{combine}; {}; {combine}",
        issue("--csr leaf.csr --profile client --out other.pem")
    ));
    let [long, short] = ["long.pem", "short.pem"].map(|file| serial_of(&scratch, file));
    assert!(said.contains(&long) && said.contains("DNS:a.example.org"), "{said}");

    let certificate = X509::from_pem(&scratch.read("long.pem")).unwrap();
    let span = certificate.not_before().diff(certificate.not_after()).unwrap();
    assert_eq!((span.days, span.secs), (397, 86_399));

    assert_eq!(scratch.json("biprime ca list")["certificates"].as_array().unwrap().len(), 3);
    let soon = scratch.json("biprime ca list --expiring 30")["certificates"].take();
    assert_eq!((soon.as_array().unwrap().len(), &soon[0]["serial"]), (1, &short.clone().into()));
    let shown = scratch.json(&format!("biprime ca show --serial {short} --out again.pem"));
    assert_eq!(shown["approved_by"], serde_json::json!([2, 3]));
    assert_eq!(scratch.read("again.pem"), scratch.read("short.pem"));

    scratch.refused_as(InvalidInput, "biprime ca revoke --serial 1234", &["knows no certificate"]);
    scratch.ok(&format!("biprime ca revoke --serial {} --reason superseded", short.to_uppercase()));
    assert!(scratch.ok(&format!("biprime ca list | grep {short}")).contains("revoked"));
    assert_eq!(
        scratch.json("biprime ca list --expiring 30")["certificates"],
        serde_json::json!([])
    );
    scratch.run("biprime ca status --strict").expect(1, &["in no CRL yet"]);
    scratch.ok(&format!(
        "biprime ca crl --format der --hash sha512 {QUORUM} --out crl.der; biprime ca status --strict
         openssl crl -inform der -in crl.der -CAfile root.pem -verify -text | grep sha512WithRSA"
    ));
}

#[test]
fn each_profile_serves_its_purpose_for_openssl() {
    let scratch = root("");
    request(&scratch, "rsa:2048", "-subj /CN=a.example.org/emailAddress=a@example.org");
    for (options, purposes) in [
        ("--eku server,client", &["sslserver", "sslclient"][..]),
        ("--profile email", &["smimesign", "smimeencrypt"]),
        ("--profile timestamp", &["timestampsign"]),
        ("--profile ocsp", &["ocsphelper"]),
    ] {
        scratch.ok(&issue(&format!("--csr leaf.csr {options} --out cert.pem")));
        for purpose in purposes {
            scratch.ok(&format!(
                "openssl verify -x509_strict -CAfile root.pem -purpose {purpose} cert.pem"
            ));
        }
    }
    scratch.refused(&issue("--csr leaf.csr --eku timestamp,code --out x"), &["no other purpose"]);

    let dated =
        |dates: &str| issue(&format!("--csr leaf.csr --profile client {dates} --out cert.pem"));
    let year: u32 = scratch.ok("date +%Y").trim().parse::<u32>().unwrap() + 1;
    scratch.ok(&dated(&format!("--not-before {year}-01-02T03:04:05Z --not-after {year}-02-01")));
    assert_eq!(
        scratch.ok("openssl x509 -in cert.pem -noout -dates"),
        format!("notBefore=Jan  2 03:04:05 {year} GMT\nnotAfter=Feb  1 23:59:59 {year} GMT\n")
    );
    scratch.refused(&dated("--not-after 2999-01-01"), &["after its issuer"]);
    scratch.refused(&dated("--not-after 2020-01-01"), &["no later"]);
    scratch.refused(&dated("--not-after 01/02/2031"), &["in UTC"]);
}

#[test]
fn openssl_answers_ocsp_from_the_index() {
    let scratch = root("");
    request(&scratch, "ed25519", "-subj '/CN=Zoë\tx'");
    scratch.refused(&issue("--csr leaf.csr --profile client --out x"), &["control character"]);
    request(&scratch, "rsa:2048", "-subj /CN=Zoë");
    for (profile, name) in [("ocsp", "responder"), ("client", "good"), ("client", "bad")] {
        scratch.ok(&issue(&format!("--csr leaf.csr --profile {profile} --out {name}.pem")));
    }
    let asked = "-issuer root.pem -cert good.pem -cert bad.pem -no_nonce";
    let answer = scratch.ok(&format!(
        "biprime ca revoke --cert bad.pem --reason key-compromise; biprime ca index --out index.txt
         openssl ocsp {asked} -reqout question
         openssl ocsp -index index.txt -CA root.pem -rsigner responder.pem -rkey leaf.key -reqin question -respout answer
         openssl ocsp {asked} -respin answer -CAfile root.pem"
    ));
    assert!(
        ["good.pem: good", "bad.pem: revoked", "keyCompromise"]
            .iter()
            .all(|it| answer.contains(it)),
        "{answer}"
    );

    scratch
        .ok("biprime ca import --dir copy --key keys/key.json --cert root.pem --index index.txt");
    assert_eq!(scratch.ok("biprime ca index --dir copy --out -"), scratch.text("index.txt"));
    assert_eq!(scratch.ok("biprime ca list --dir copy"), scratch.ok("biprime ca list"));
}

#[test]
fn a_holder_takes_only_what_a_profiles_file_allows() {
    let scratch = root("");
    let profile = "format = 'biprime profile'\nversion = 1\nprofile = 'server'\ndays = 30\n\
                   eku = ['server', 'client']\npolicies = ['2.23.140.1.2.1']\nocsp_url = 'http://ocsp.example.org'\n";
    scratch.write("web.toml", profile);
    request(&scratch, "ed25519", "-subj /CN=a.example.org");
    let both = |options: &str| {
        format!(
            "biprime ca issue --csr leaf.csr --profile web.toml {options} --key keys/key.json --request job.request >/dev/null
             biprime approve job.request --profile web.toml --share keys/party-1.share --yes"
        )
    };
    assert!(scratch.ok(&both("--days 7")).contains("2.23.140.1.2.1"));
    for (options, cause) in [
        ("--days 31", "30 days"),
        ("--not-before $(date -d +9days +%F)", "future"),
        ("--eku code", "purposes"),
        ("--policy 1.2.3", "policies"),
        ("--hash sha384", "sha256"),
        ("--ocsp-url http://example.com", "issuer info"),
    ] {
        scratch.refused_as(Forbidden, &both(options), &[cause]);
    }
    scratch.write("web.toml", profile.replace("policies", "policy"));
    scratch.refused_as(Damaged, &issue("--csr leaf.csr --profile web.toml --out x"), &["line 6"]);
}

#[test]
fn old_leaves_verify_after_a_renewal_and_under_a_cross_certificate() {
    let scratch = root("");
    scratch.ok("openssl req -x509 -newkey rsa:2048 -nodes -keyout old.key -subj /CN=Old -out old.pem \
                    -addext keyUsage=keyCertSign,cRLSign -addext 'nameConstraints=critical,permitted;DNS:example.org'
                biprime import --key old.key --out old; biprime ca import --dir former --key old/key.json --cert old.pem");
    let old = "--dir former --share old/party-1.share --share old/party-2.share";
    request(&scratch, "ed25519", "-subj /CN=a.example.org");
    scratch.ok(&format!(
        "biprime ca issue {old} --csr leaf.csr --profile server --out leaf.pem
         biprime ca renew {old} --days 900 --out renewed.pem; biprime ca renew {old} --csr --out old.csr
         openssl verify -x509_strict -CAfile renewed.pem leaf.pem"
    ));
    for source in
        ["--cert old.pem", "--csr old.csr --profile intermediate --permit DNS:example.org"]
    {
        scratch.ok(&issue(&format!("{source} --out cross.pem")));
        scratch.ok("openssl verify -x509_strict -CAfile root.pem -untrusted cross.pem leaf.pem
                    for file in cross renewed; do openssl x509 -in $file.pem -text | grep DNS:example.org; done");
    }
    scratch.refused(&issue("--cert leaf.pem --out x"), &["no authority's certificate"]);

    lower(&scratch, "");
    scratch.refused(
        &format!("biprime ca renew --dir sub --days 9 {LOWER} --out x"),
        &["no root", "--csr"],
    );
    scratch.ok(&format!(
        "biprime ca issue --dir sub --csr leaf.csr --profile server {LOWER} --out leaf.pem
         biprime ca renew --dir sub --csr {LOWER} --out sub.csr; {}
         biprime ca adopt --dir sub --cert sub.pem; openssl verify -x509_strict -CAfile root.pem -untrusted sub.pem leaf.pem",
        issue("--csr sub.csr --profile intermediate --days 2000 --out sub.pem")
    ));
}

#[test]
fn a_read_only_copy_can_be_read() {
    let scratch = root("");
    scratch.ok("rm ca/lock ca/summary.json; chmod -R a+rX-w ca; chmod a+rx .");
    // The superuser may write anywhere, unless it gives that up.
    let script = "[ $(id -u) != 0 ] || plain='setpriv --bounding-set=-dac_override'; $plain biprime ca status; $plain biprime ca list";
    assert!(scratch.ok(script).contains("Example Root"));
    assert_eq!(scratch.list("ca"), ["ledger"]);
    scratch.ok("chmod -R u+w ca");
}
