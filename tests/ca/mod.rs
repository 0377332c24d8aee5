//! The certificate authority, judged by OpenSSL and rustls.

mod checks;
mod daily;
mod revocations;

use std::sync::Arc;

use biprime::ErrorReason::{
    Damaged, Expired, Forbidden, NoAuthority, Unreadable, WouldOverwrite, WrongKey, WrongKindOfFile,
};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::ServerCertVerifier;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer, UnixTime};

use crate::harness::{Finished, QUORUM, Scratch};
use crate::requests::approve;

const VERIFY: &str = "openssl verify -x509_strict -crl_check -CAfile root.pem -CRLfile crl.pem";

const LOWER: &str = "--share lower/party-1.share --share lower/party-2.share";

fn root(options: &str) -> Scratch {
    let scratch = Scratch::with_key();
    scratch.ok(&format!("biprime ca init --dir ca --subject 'CN=Example Root, O=Example\\, Inc.' {options} {QUORUM} --out root.pem"));
    scratch
}

fn request(scratch: &Scratch, key: &str, options: &str) {
    scratch.ok(&format!(
        "openssl req -new -newkey {key} -nodes -keyout leaf.key -utf8 -out leaf.csr {options}"
    ));
}

fn issue(options: &str) -> String {
    format!("biprime ca issue --dir ca {QUORUM} {options}")
}

/// Founds the authority `sub` under the root, with its certificate in sub.pem.
fn lower(scratch: &Scratch, limits: &str) -> Finished {
    let issue =
        issue(&format!("--csr sub.csr --profile intermediate --days 900 --out sub.pem {limits}"));
    let script = format!(
        "openssl genrsa -out lower.pem 2048; biprime import --key lower.pem --out lower
         biprime ca init --dir sub --subject CN=Lower --csr {LOWER} --out sub.csr
         {issue}; biprime ca adopt --dir sub --cert sub.pem"
    );
    scratch.run(&script).expect(0, &[])
}

fn rustls_accepts(scratch: &Scratch, chain: &[&str], name: &str) -> bool {
    let read = |name: &&str| CertificateDer::from_pem_file(scratch.path(name)).unwrap();
    let mut roots = rustls::RootCertStore::empty();
    roots.add(read(&"root.pem")).unwrap();
    let verifier = WebPkiServerVerifier::builder_with_provider(
        roots.into(),
        Arc::new(rustls::crypto::aws_lc_rs::default_provider()),
    )
    .with_crls([CertificateRevocationListDer::from_pem_file(scratch.path("crl.pem")).unwrap()])
    .only_check_end_entity_revocation();
    let chain: Vec<_> = chain.iter().map(read).collect();
    verifier
        .build()
        .unwrap()
        .verify_server_cert(&chain[0], &chain[1..], &name.try_into().unwrap(), &[], UnixTime::now())
        .is_ok()
}

#[test]
fn certificates_verify_until_they_are_revoked() {
    let scratch = root(
        "--days 20000 --crl-url http://example.org/r.crl --issuer-url http://example.org/r.cer",
    );
    let crl = format!("biprime ca crl --dir ca {QUORUM} --out crl.pem");
    scratch.ok(&crl);
    let wishes = "-subj '/O=Zoë, Ltd/CN=a+OU=b' -multivalue-rdn -addext subjectAltName=DNS:www.example.org,IP:192.0.2.1 -addext basicConstraints=CA:TRUE";
    for (key, profile, purpose) in [
        ("ed25519", "client", "sslclient"),
        ("rsa:2048", "code", "any"),
        ("ec -pkeyopt ec_paramgen_curve:P-256", "server", "sslserver"),
    ] {
        request(&scratch, key, wishes);
        scratch
            .run(&issue(&format!("--csr leaf.csr --profile {profile} --days 90 --out cert.pem")))
            .expect(0, &["CA:TRUE"]);
        let text = scratch.ok(&format!(
            "{VERIFY} -purpose {purpose} cert.pem; openssl x509 -in cert.pem -text -noout"
        ));
        assert!(
            ["CA:FALSE", "192.0.2.1", "r.crl", "r.cer", "Example, Inc."]
                .iter()
                .all(|word| text.contains(word)),
            "{text}"
        );
        let csr = openssl::x509::X509Req::from_pem(&scratch.read("leaf.csr")).unwrap();
        let certificate = openssl::x509::X509::from_pem(&scratch.read("cert.pem")).unwrap();
        assert_eq!(
            csr.subject_name().to_der().unwrap(),
            certificate.subject_name().to_der().unwrap()
        );
    }
    assert!(rustls_accepts(&scratch, &["cert.pem"], "www.example.org"));

    scratch
        .run("biprime ca revoke --dir ca --cert cert.pem --reason key-compromise")
        .expect(0, &["in no CRL yet"]);
    assert!(
        scratch
            .ok(&format!("{crl} --days 2; openssl crl -in crl.pem -noout -crlnumber"))
            .ends_with("02\n")
    );
    scratch.run(&format!("{VERIFY} cert.pem")).expect(2, &["certificate revoked"]);
    assert!(!rustls_accepts(&scratch, &["cert.pem"], "www.example.org"));
    let status =
        scratch.run("biprime ca status --dir ca --json").expect(0, &["the CRL expires"]).json();
    assert_eq!((&status["issued"], &status["revoked"]), (&3.into(), &1.into()));
}

#[test]
fn requests_are_read_as_people_bring_them_and_must_be_signed() {
    let scratch = root("--days 30");
    request(&scratch, "ed25519", "-subj /CN=host.example.org");
    let text = scratch.text("leaf.csr");
    let der = openssl::x509::X509Req::from_pem(text.as_bytes()).unwrap().to_der().unwrap();
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("Please sign:\n{text}")
        .replace("CERTIFICATE", "NEW CERTIFICATE")
        .replace('\n', "\r\n");
    for form in [der.clone(), utf16, windows.into_bytes()] {
        scratch.write("form", form);
        scratch
            .run(&issue("--csr form --profile server --out cert.pem"))
            .expect(0, &["ends with its issuer", "is made one"]);
    }
    assert_eq!(
        scratch.ok("openssl x509 -in cert.pem -noout -enddate"),
        scratch.ok("openssl x509 -in root.pem -noout -enddate")
    );
    scratch.run("biprime ca status --dir ca").expect(0, &["certificate expires", "no CRL yet"]);

    let mut forged = der.clone();
    forged[der.windows(5).position(|bytes| bytes == b"host.").unwrap()] = b'p';
    scratch.write("form", forged);
    scratch.refused_as(
        Damaged,
        &issue("--csr form --profile server --out x"),
        &["form", "signature is wrong"],
    );
    scratch.refused_as(
        WrongKindOfFile,
        &issue("--csr root.pem --profile server --out x"),
        &["root.pem", "not a CERTIFICATE REQUEST"],
    );
    scratch.refused_as(
        WouldOverwrite,
        &format!("biprime ca init --dir ca --subject CN=Again {QUORUM} --out x"),
        &["already"],
    );
}

#[test]
fn an_intermediate_is_founded_and_constrained_by_files() {
    let scratch = root("");
    scratch.ok(&format!(
        "openssl genrsa -out lower.pem 2048; biprime import --key lower.pem --out lower
         biprime ca init --dir sub --subject CN=Lower --csr {LOWER} --out sub.csr; openssl req -in sub.csr -verify -noout
         biprime ca issue --dir ca --csr sub.csr --profile intermediate --days 900 --permit DNS:example.org \
             --exclude IP:192.0.2.0/23 --key keys/key.json --request job.request"
    ));
    let shown = approve(&scratch, "");
    assert!(
        ["a certificate", "CN=Lower", "YES, with a path length of 0", "DNS:example.org", "valid"]
            .iter()
            .all(|w| shown.contains(w)),
        "{shown}"
    );
    let combine =
        "biprime combine job.request 1.partial 3.partial --key keys/key.json --out sub.pem";
    scratch.refused_as(NoAuthority, &format!("mv ca moved; {combine}"), &["--dir"]);
    scratch.ok(&format!(
        "{combine} --dir moved; {combine} --dir moved; biprime ca adopt --dir sub --cert sub.pem"
    ));
    assert_eq!(scratch.json("biprime ca status --dir moved")["issued"], 1);

    let issue =
        format!("biprime ca issue --dir sub --csr leaf.csr {LOWER} --out cert.pem --profile");
    request(&scratch, "ed25519", "-subj /CN=www.example.org");
    scratch.ok(&format!("{issue} server; biprime ca crl --dir sub {LOWER} --out crl.pem; {VERIFY} -untrusted sub.pem cert.pem"));
    assert!(rustls_accepts(&scratch, &["cert.pem", "sub.pem"], "www.example.org"));
    scratch.refused_as(Forbidden, &format!("{issue} intermediate"), &["path length"]);
    scratch.refused_as(
        WrongKey,
        "biprime ca revoke --dir moved --cert cert.pem",
        &["did not issue"],
    );
    request(&scratch, "ed25519", "-subj /CN=www.badexample.org");
    scratch.refused_as(Forbidden, &format!("{issue} server"), &["rule out"]);
    scratch.refused_as(
        WrongKey,
        &format!("biprime ca crl --dir sub {QUORUM} --out x"),
        &["another key"],
    );
}

#[test]
fn addresses_and_mailboxes_are_constrained_as_openssl_constrains_them() {
    let scratch = root("");
    lower(
        &scratch,
        "--permit IP:192.0.2.0/23 --exclude IP:192.0.3.128/25 --permit email:example.org",
    );
    let ours =
        format!("biprime ca issue --dir sub --csr leaf.csr {LOWER} --profile client --out -");
    let theirs = "openssl x509 -req -in leaf.csr -CA sub.pem -CAkey lower.pem -copy_extensions copy \
                  | openssl verify -CAfile root.pem -untrusted sub.pem";
    for (name, is_permitted) in [
        ("IP:192.0.3.127", true),
        ("IP:192.0.3.128", false),
        ("IP:192.0.4.1", false),
        ("IP:2001:db8::1", false),
        ("email:alice@Example.org", true),
        ("email:alice@mail.example.org", false),
        ("email:alice@badexample.org", false),
    ] {
        request(&scratch, "ed25519", &format!("-subj /O=Leaf -addext subjectAltName={name}"));
        assert_eq!(scratch.run(theirs).status == Some(0), is_permitted, "{name}");
        match is_permitted {
            true => drop(scratch.ok(&ours)),
            false => scratch.refused(&ours, &["rule out"]),
        }
    }
    for damaged in ["30058703010203", "30028200", "30058203612062"] {
        let names = format!("subjectAltName=DER:{damaged}");
        request(&scratch, "ed25519", &format!("-subj /O=Leaf -addext {names}"));
        scratch.refused(&ours, &["damaged"]);
    }
}

#[test]
fn the_ledger_survives_crowds_and_crashes_and_crl_numbers_only_rise() {
    let scratch = root("");
    request(&scratch, "ed25519", "-subj /CN=host");
    let command = |index: u64| issue(&format!("--csr leaf.csr --profile client --out {index}.pem"));
    let crowd: Vec<_> = (0..8).map(|index| scratch.start(&command(index))).collect();
    crowd.into_iter().for_each(|running| _ = running.finish().expect(0, &[]));
    assert_eq!(scratch.json("biprime ca status --dir ca")["issued"], 8);
    for index in 8..48 {
        let _killed_on_drop = scratch.start(&command(index));
        std::thread::sleep(std::time::Duration::from_millis(index - 8));
    }
    let written = scratch.list(".").iter().filter(|name| name.ends_with(".pem")).count() - 1;
    assert!(
        scratch.json("biprime ca status --dir ca")["issued"].as_u64().unwrap() >= written as u64
    );

    scratch.ok(&format!("biprime ca crl --dir ca --key keys/key.json --request job.request; biprime ca crl --dir ca {QUORUM} --out crl.pem"));
    assert!(approve(&scratch, "").contains("a revocation list"));
    scratch.refused_as(
        Expired,
        "biprime combine job.request 1.partial 2.partial --key keys/key.json --out x",
        &["CRL 2 is out already"],
    );
    scratch.refused_as(
        Unreadable,
        "rm ca/ledger/00000003.json; biprime ca status --dir ca",
        &["00000003.json"],
    );
}

#[test]
fn less_common_signatures_of_requests_are_checked_too() {
    let scratch = root("");
    let curve = "ec -pkeyopt ec_paramgen_curve:P";
    for key in [
        &format!("{curve}-256 -sha512"),
        &format!("{curve}-384 -sha512"),
        &format!("{curve}-521"),
        &format!("{curve}-256 -sha224"),
        &format!("{curve}-521 -sha1"),
        &format!("{curve}-384 -sha3-256"),
        "ed25519",
        "rsa:2048 -sha224",
        "rsa:2049 -sigopt rsa_padding_mode:pss -sigopt rsa_mgf1_md:sha1",
        "rsa-pss -pkeyopt rsa_keygen_bits:2048 -sha384",
    ] {
        request(&scratch, key, "-subj /CN=honest -outform der");
        scratch.ok(&issue("--csr leaf.csr --profile client --out cert.pem"));
        let mut forged = scratch.read("leaf.csr");
        let name = forged.windows(6).position(|bytes| bytes == b"honest").unwrap();
        forged[name] = b'm';
        scratch.write("leaf.csr", forged);
        scratch.refused_as(
            Damaged,
            &issue("--csr leaf.csr --profile client --out cert.pem"),
            &["signature is wrong"],
        );
    }
}
