//! What a holder is shown of certificates, CRLs and requests. They are put together here by RFC 5280.

use biprime::ErrorReason::Expired;
use biprime::{Hash, Request};

use super::der;
use super::lines::{UNREADABLE, kinds, lines, record, signing};
use crate::harness::Scratch;

const SEQUENCE: u8 = 0x30;

fn name(common_name: &str) -> Vec<u8> {
    let pair = der(SEQUENCE, &[b"\x06\x03\x55\x04\x03", &der(0x0c, &[common_name.as_bytes()])]);
    der(SEQUENCE, &[&der(0x31, &[&pair])])
}

fn rsa_with_sha256() -> Vec<u8> {
    der(SEQUENCE, &[b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x0b\x05\0"])
}

fn ed25519_key() -> Vec<u8> {
    der(SEQUENCE, &[b"\x30\x05\x06\x03\x2b\x65\x70", &der(3, &[&[0; 33]])])
}

/// One of the arc 2.5.29, which is critical.
fn extension(number: u8, value: &[u8]) -> Vec<u8> {
    der(SEQUENCE, &[&[6, 3, 0x55, 0x1d, number], b"\x01\x01\xff", &der(4, &[value])])
}

fn certificate(subject: &str, unique_id: &[u8], extensions: &[&[u8]]) -> Vec<u8> {
    let validity = der(SEQUENCE, &[b"\x17\x0d010909014640Z", b"\x18\x0f99991231235959Z"]);
    let extensions = der(0xa3, &[&der(SEQUENCE, extensions)]);
    let head = b"\xa0\x03\x02\x01\x02\x02\x01\x07";
    let [issuer, subject] = [name("Root"), name(subject)];
    let key = ed25519_key();
    der(
        SEQUENCE,
        &[head, &rsa_with_sha256(), &issuer, &validity, &subject, &key, unique_id, &extensions],
    )
}

#[test]
fn what_a_certificate_leaves_open_is_spelt_out() {
    let authority = extension(19, b"\x30\x03\x01\x01\xff");
    let leaf = extension(19, b"\x30\0");
    let server = extension(37, b"\x30\x0a\x06\x08\x2b\x06\x01\x05\x05\x07\x03\x01");
    let constraints = extension(30, b"\x30\x09\xa0\x07\x30\x05\x82\x03org");
    let remarks = |bytes: Vec<u8>| {
        let words = ["not ASCII", "NOT STATED", "ANY", "none of its own", "unique identifier"];
        let shown = lines(&signing(&bytes)).concat();
        assert!(shown.starts_with("sign: a certificate"), "{shown}");
        Vec::from_iter(words.into_iter().filter(|words| shown.contains(words))).join(", ")
    };
    assert_eq!(remarks(certificate("a", b"", &[&leaf, &server])), "");
    assert_eq!(remarks(certificate("\u{430}", b"", &[&leaf, &server])), "not ASCII");
    assert_eq!(remarks(certificate("a", b"", &[&server])), "NOT STATED");
    assert_eq!(remarks(certificate("a", b"", &[&authority])), "ANY, none of its own");
    assert_eq!(remarks(certificate("a", b"", &[&authority, &constraints])), "ANY");
    for unique_id in [b"\x81\x02\0\x01", b"\x82\x02\0\x01"] {
        assert_eq!(remarks(certificate("a", unique_id, &[&leaf, &server])), "unique identifier");
    }

    // A length in two bytes, where one would do.
    let whole = certificate("a", b"", &[&leaf]);
    let loose = [&[SEQUENCE, 0x82, 0], &whole[2..]].concat();
    let shown = lines(&signing(&loose));
    assert_eq!(shown[..2], ["sign: something like a certificate", UNREADABLE]);
    assert!(kinds(&loose) == "certificate" && shown[3].starts_with("it reads: | 308200"));
}

#[test]
fn a_crl_from_the_future_is_warned_of() {
    let scratch = Scratch::new();
    let shown = |ahead: u32| {
        let date = scratch.ok(&format!("date -u -d +{ahead}seconds +%y%m%d%H%M%SZ"));
        let date = der(0x17, &[date.trim().as_bytes()]);
        lines(&signing(&der(
            SEQUENCE,
            &[b"\x02\x01\x01", &rsa_with_sha256(), &name("Root"), &date],
        )))
    };
    let within_the_skew = shown(200);
    assert_eq!(within_the_skew[..2], ["sign: a revocation list", "issuer: CN=Root"]);
    assert!(within_the_skew[2].ends_with("to no end"));
    assert_eq!(within_the_skew[3..], ["signed with: RSA with sha256", "revoked: 0 certificates"]);
    assert_eq!(shown(900)[5], "WARNING: it is dated in the future, by this machine's clock");
}

#[test]
fn a_request_for_a_certificate_shows_its_attributes() {
    let password = super::attribute(7, b"\x0c\x02hi");
    let parts: [&[u8]; 4] = [b"\x02\x01\0", &name("a"), &ed25519_key(), &der(0xa0, &[&password])];
    let shown = lines(&signing(&der(SEQUENCE, &parts)));
    assert_eq!(shown[..2], ["sign: a request for a certificate", "subject: CN=a"]);
    assert!(
        shown[3].starts_with("attribute: 1.2.840.113549.1.9.7") && shown[3].contains("hi"),
        "{shown:?}"
    );
}

#[test]
fn a_certificate_that_has_been_issued_is_shown_as_it_was_approved() {
    let scratch = Scratch::new();
    scratch.copy_fixture("authority-v2/ca", "ca");
    let shown = scratch.ok("biprime ca show --serial 6eeefaec7f3551aa7b336ea10fe98060");
    assert!(shown.contains("DNS:www.example.org") && !shown.contains("WARNING"), "{shown}");
}

#[test]
fn nothing_is_signed_for_cms_under_a_certificate_that_has_ended() {
    let validity = der(SEQUENCE, &[b"\x17\x0d010909014640Z", b"\x17\x0d010910014640Z"]);
    let key = record().public_key().to_der();
    let head = b"\xa0\x03\x02\x01\x02\x02\x01\x07";
    let body =
        der(SEQUENCE, &[head, &rsa_with_sha256(), &name("Root"), &validity, &name("a"), &key]);
    let whole = der(SEQUENCE, &[&body, &rsa_with_sha256(), &der(3, &[&[0; 257]])]);
    let refusal = Request::cms(&record(), Hash::Sha256, &whole, "", &b""[..]).unwrap_err();
    assert_eq!(refusal.reason(), Expired, "{refusal}");
}
