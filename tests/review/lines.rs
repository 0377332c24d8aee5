//! A review, line by line, apart from what each kind adds to it.

use biprime::ErrorReason::WrongRequest;
use biprime::{Hash, KeyRecord, PgpCertificate, Request};

use crate::harness::project;

pub const UNREADABLE: &str = "WARNING: it cannot be read in full, so it could say anything";

pub fn record() -> KeyRecord {
    KeyRecord::load(project().join("tests/fixtures/inbox-v1/keys/key.json")).unwrap()
}

pub fn certificate() -> PgpCertificate {
    PgpCertificate::load(project().join("tests/fixtures/inbox-v1/release.asc")).unwrap()
}

/// As it comes to a holder, who has seen nothing that the requester has.
pub fn received(request: biprime::Result<Request>) -> Request {
    Request::from_bytes(&request.unwrap().to_bytes()).unwrap()
}

pub fn signing(bytes: &[u8]) -> Request {
    received(Request::sign(&record(), Hash::Sha256, "", bytes))
}

/// Its lines, but for those that every request has.
pub fn lines(request: &Request) -> Vec<String> {
    let is_common = |label| ["digest", "padding", "key", "request", "in short"].contains(&label);
    let own = request.describe().into_iter().filter(|(label, _)| !is_common(*label));
    own.map(|(label, text)| format!("{label}: {text}")).collect()
}

/// The kinds that `bytes` are taken for, with spaces between them.
pub fn kinds(bytes: &[u8]) -> String {
    Vec::from_iter(signing(bytes).kinds().iter().map(ToString::to_string)).join(" ")
}

fn line(request: &Request, wanted: &str) -> Option<String> {
    request.describe().into_iter().find(|(label, _)| *label == wanted).map(|(_, text)| text)
}

#[test]
fn a_file_is_shown_with_its_name_digest_and_padding() {
    let request = received(Request::sign(&record(), Hash::Sha256, "a\n.txt", &b"abc"[..]));
    let expected = [
        ("sign", "a file of 3 bytes"),
        ("it reads", "| abc"),
        ("said to be", r"a\n.txt"),
        // FIPS 180-2, appendix B.1.
        ("digest", "sha256 ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"),
        ("padding", "pkcs1"),
        ("key", &format!("{}, epoch {}", record().public_key().fingerprint(), record().epoch())),
        ("request", &request.id()),
    ];
    assert_eq!(request.describe(), expected.map(|(label, text)| (label, text.to_owned())));
    assert_eq!(request.summary(), r"sign a file of 3 bytes, said to be a\n.txt");
    assert_eq!((request.file_name(), signing(b"abc").file_name()), (Some("a\n.txt"), None));
    assert_eq!(line(&signing(b"abc"), "said to be"), None);
    assert!(!request.is_bare() && signing(&[0; 500_001]).is_bare());
}

#[test]
fn binary_data_is_shown_in_hexadecimal_with_a_warning() {
    let warning =
        "WARNING: it is binary, of no known kind; some program may take it for more than a file";
    let row = format!("it reads: | {:<32}  .A.", "004120");
    assert_eq!(lines(&signing(b"\0A ")), ["sign: a file of 3 bytes", warning, &row]);
    assert!(lines(&signing(b"0\0"))[1].contains("it starts like a certificate"));
    let is_cut = |length| line(&signing(&vec![0; length]), Request::NOT_ALL_SHOWN).is_some();
    assert!(!is_cut(64) && is_cut(65));
    let all = signing(&[0; 400_000]).describe_fully();
    assert_eq!(all.iter().filter(|(_, text)| text.starts_with("| 0000")).count(), 25_000);

    let for_ssh = |bytes: &[u8]| received(Request::ssh(&record(), Hash::Sha256, "file", "", bytes));
    assert_eq!(line(&for_ssh(b"text"), "WARNING"), None);
    let mut binary = for_ssh(b"\0");
    assert_eq!(line(&binary, "WARNING").unwrap(), "the file is binary, so it cannot be read here");
    binary.compare(&b"\0"[..]).unwrap();
    assert_eq!(line(&binary, "WARNING"), None);
}

#[test]
fn a_long_review_and_one_with_a_warning_end_with_their_gist() {
    // Five lines are not the file's.
    let gist = |rows: usize| line(&signing("a\n".repeat(rows).as_bytes()), "in short");
    assert_eq!([gist(1), gist(15)], [None, None]);
    assert_eq!(
        [gist(16), gist(17)].map(Option::unwrap),
        [32, 34].map(|n| format!("sign: a file of {n} bytes"))
    );
    let warned = signing(b"\0").describe().pop().unwrap();
    assert!(
        warned.0 == "in short" && warned.1.starts_with("sign: a file of 1 bytes; WARNING: it is")
    );
}

#[test]
fn only_the_signed_file_passes_for_the_holders_copy() {
    let (record, key, text) = (record(), certificate(), &b"pay 10\nto Ada\n"[..]);
    let [plain, detached, cleartext, ssh] = [
        Request::sign(&record, Hash::Sha256, "", text),
        Request::pgp(&record, Hash::Sha256, &key, "", text),
        Request::pgp_cleartext(&record, Hash::Sha256, &key, "", text),
        Request::ssh(&record, Hash::Sha512, "file", "", text),
    ]
    .map(|request| request.unwrap().to_bytes());
    let compare = |request: &[u8], copy: &[u8]| {
        let shown = Request::from_bytes(request).unwrap().compare(copy);
        shown
            .map(|lines| lines.contains(&("your copy", "is the same".into())))
            .map_err(|e| e.reason())
    };
    for request in [&plain, &detached, &cleartext, &ssh] {
        assert_eq!(compare(request, text), Ok(true));
        assert_eq!(compare(request, b"pay 99\nto Ada\n"), Err(WrongRequest));
        // OpenPGP signs a cleartext without its line ends and the blanks before them.
        let expected = if request == &cleartext { Ok(true) } else { Err(WrongRequest) };
        assert_eq!(compare(request, b"pay 10 \r\nto Ada\r\n"), expected);
    }
}

#[test]
fn the_copy_of_a_file_that_is_too_long_to_carry_is_parsed_and_shown() {
    let text = "a line\n".repeat(80_000);
    let mut request =
        received(Request::pgp(&record(), Hash::Sha256, &certificate(), "", text.as_bytes()));
    assert!(line(&request, "sign").unwrap().starts_with("a BARE DIGEST"));
    assert_eq!(line(&request, "format").unwrap(), "OpenPGP");
    assert_eq!(line(&request, "signed as").unwrap(), certificate().fingerprint());

    request.compare(text.as_bytes()).unwrap();
    assert_eq!(line(&request, "sign").unwrap(), "a file of 560000 bytes, for OpenPGP");
    assert_eq!(line(&request, "it reads").unwrap(), "| a line");
    assert_eq!(line(&request, "format"), None);
    assert_eq!(request.contents().unwrap(), text.as_bytes());
}

#[test]
fn what_is_not_a_signed_file_has_a_kind_and_a_caution_of_its_own() {
    for (file, kind, caution) in [
        ("requests-v1/digest", "digest", "sign: a BARE DIGEST: it could stand for anything"),
        ("requests-v1/decrypt", "oaep", "decrypt: a ciphertext; unless you know its hash"),
        (
            "requests-v1/paillier",
            "paillier",
            "decrypt: a Paillier number; check that it is the sum",
        ),
        ("tally-v1/close", "tally", "close: a tally of 3 entries, and publish their sum"),
    ] {
        let request =
            Request::load(project().join(format!("tests/fixtures/{file}.request"))).unwrap();
        assert_eq!(request.kinds(), [kind.parse().unwrap()]);
        assert!(lines(&request)[0].starts_with(caution), "{kind}");
    }
}
