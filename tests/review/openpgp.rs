//! What a holder is shown of OpenPGP's signatures. They are put together here by RFC 9580.

use biprime::ErrorReason::{Duplicate, InvalidInput, OverLimit};
use biprime::{Hash, PgpKeyOptions, Request};

use super::lines::{UNREADABLE, certificate, kinds, lines, received, record, signing};
use crate::formats::reseal;
use crate::harness::Scratch;
use crate::openpgp::{approved, by_files};

/// 2001-09-09T01:46:40Z.
const TIME: [u8; 4] = 1_000_000_000u32.to_be_bytes();
const DATED: &str = "dated: 2001-09-09T01:46:40Z";

fn subpacket(kind: u8, data: &[u8]) -> Vec<u8> {
    [&[data.len() as u8 + 1, kind], data].concat()
}

/// Section 5.2.4: what is hashed for a signature of version 4, dated [`TIME`].
fn hashed(subject: &[u8], signature_type: u8, more: &[u8]) -> Vec<u8> {
    let subpackets = [&subpacket(2, &TIME), more].concat();
    let length = subpackets.len() as u8;
    let head = [4, signature_type, 1, 8, 0, length];
    [subject, &head, &subpackets, &[4, 0xff, 0, 0, 0, length + 6]].concat()
}

/// The RSA key of `modulus`, made at `time`, as it is hashed.
fn key(modulus: &[u8], time: u32) -> Vec<u8> {
    let bits = (8 * modulus.len() as u16).to_be_bytes();
    let body = [&[4][..], &time.to_be_bytes(), &[1], &bits, modulus, &[0, 17, 1, 0, 1]].concat();
    [&[0x99][..], &(body.len() as u16).to_be_bytes(), &body].concat()
}

fn own_key() -> Vec<u8> {
    key(&record().public_key().modulus(), 0)
}

fn with_user() -> Vec<u8> {
    [&own_key()[..], b"\xb4\0\0\0\x03Ada"].concat()
}

fn options(user_ids: &[&str], days: Option<u32>) -> PgpKeyOptions {
    let mut options = PgpKeyOptions::default();
    options.user_ids = user_ids.iter().map(|&id| id.into()).collect();
    options.days = days;
    options
}

#[test]
fn every_subpacket_that_grants_anything_is_shown() {
    let day = 86_400u32.to_be_bytes();
    let expired = |date: &str| format!("WARNING: it has expired, at {date}");
    let revoker = format!("WARNING: it lets the key {} revoke this one", "AB".repeat(20));
    let cases: [(u8, &[u8], &[&str]); 17] = [
        (3, &day, &["it expires: 2001-09-10T01:46:40Z", &expired("2001-09-10T01:46:40Z")]),
        (3, &[0; 4], &["it expires: never"]),
        (9, &day, &["key expires: 1970-01-02T00:00:00Z", &expired("1970-01-02T00:00:00Z")]),
        (33, &[&[4][..], &[0xab; 20]].concat(), &[&format!("signed as: {}", "AB".repeat(20))]),
        (27, &[0x23], &["the key may: certify, sign, authenticate"]),
        (27, &[0x04], &["the key may: decrypt"]),
        (27, &[0x08], &["the key may: decrypt"]),
        (27, &[0, 0x04], &["the key may: decrypt"]),
        (29, b"\x02lost", &["reason: KeyCompromised lost"]),
        (25, &[1], &["primary: this is the key's main user id"]),
        (12, &[&[0x80, 1][..], &[0xab; 20]].concat(), &[&revoker]),
        (5, &[2, 120], &["WARNING: it trusts that key to vouch for others, to a depth of 2"]),
        (16, &[7; 8], &[]),
        (30, &[1], &[]),
        (30, b"\x01hidden", &["also says: Features"]),
        (27, b"\x01\0hidden", &["also says: KeyFlags"]),
        (26, b"https://example.org", &["also says: PolicyURI(\"https://example.org\")"]),
    ];
    for (kind, data, expected) in cases {
        let shown = lines(&signing(&hashed(&own_key(), 0x1f, &subpacket(kind, data))));
        assert_eq!([&shown[0], &shown[2]], ["sign: the settings of an OpenPGP key", DATED]);
        let is_as_expected =
            shown[3..].iter().zip(expected).all(|(line, to_be)| line.starts_with(to_be));
        assert!(is_as_expected && shown.len() == 3 + expected.len(), "{kind}: {shown:#?}");
    }
}

#[test]
fn each_type_of_signature_of_a_key_says_what_it_does() {
    let with_subkey = [own_key(), key(&[0xff; 128], 86_400)].concat();
    let unusual = "an unusual OpenPGP signature of a key";
    let unknown = "WARNING: its meaning is not known here";
    let final_word = "WARNING: once it is published, it cannot be taken back";
    let handed = "WARNING: whoever holds that subkey can then act for this key, without a quorum";
    for (subject, signature_type, what, last) in [
        (&with_user(), 0x10, "a user id and the expiry of an OpenPGP key", "key expires: never"),
        (&with_user(), 0x13, "a user id and the expiry of an OpenPGP key", "key expires: never"),
        (&with_user(), 0x30, "the REVOCATION of a user id of an OpenPGP key", DATED),
        (&own_key(), 0x1f, "the settings of an OpenPGP key", DATED),
        (&own_key(), 0x20, "the REVOCATION of an OpenPGP key", final_word),
        (&with_subkey, 0x18, "a SUBKEY of an OpenPGP key", handed),
        (&with_subkey, 0x28, "the REVOCATION of an OpenPGP subkey", DATED),
        (&with_subkey, 0x19, unusual, unknown),
        (&own_key(), 0x13, unusual, unknown),
    ] {
        let bytes = hashed(subject, signature_type, &[]);
        let shown = lines(&signing(&bytes));
        assert_eq!([&shown[0], &shown[shown.len() - 1]], [&format!("sign: {what}"), last]);
        assert_eq!(kinds(&bytes), "pgp-key");
    }

    let ending = subpacket(9, &86_400u32.to_be_bytes());
    let ends = |subject: &[u8], signature_type| {
        let shown = lines(&signing(&hashed(subject, signature_type, &ending)));
        Vec::from_iter(shown.into_iter().filter(|line| line.starts_with("key expires")))
    };
    assert_eq!(ends(&with_user(), 0x13), ["key expires: 1970-01-02T00:00:00Z"]);
    assert_eq!(ends(&with_subkey, 0x18), ["key expires: 1970-01-03T00:00:00Z"]);
    assert_eq!(lines(&signing(&hashed(&with_user(), 0x13, &[])))[2], "user id: Ada");
    let foreign = lines(&signing(&hashed(&key(&[0xff; 128], 0), 0x1f, &[])));
    assert_eq!(foreign[3], "WARNING: this vouches for SOMEBODY ELSE'S key");
}

#[test]
fn what_is_not_quite_a_signature_is_shown_as_a_file_too() {
    let file = |more: &[u8]| hashed(b"pay", 0, more);
    let of_key = |after: &[u8]| hashed(&[&with_user(), after].concat(), 0x13, &[]);
    let two_subkeys = [own_key(), own_key(), own_key()].concat();
    // A length in five bytes, where one would do.
    let padded = [&[0xff, 0, 0, 0, 9, 16][..], &[7; 8]].concat();
    for (bytes, expected) in [
        (file(&subpacket(16, &[7; 8])), "pgp"),
        (file(&subpacket(2, &TIME)), "pgp file"),
        (file(&subpacket(26, b"hidden")), "pgp file"),
        (file(&[9]), "pgp file"),
        (hashed(&own_key(), 0x1f, &[9]), "pgp-key file"),
        (hashed(&own_key(), 0x1f, &padded), "pgp-key"),
        (of_key(b"hidden"), "pgp-key file"),
        (hashed(&two_subkeys, 0x18, &[]), "pgp-key file"),
        // After its subpackets come the rest of a whole signature, and then text.
        (b"pay\x04\0\x01\x08\0\0\0\0\0\0\0\x20hi\x04\xff\0\0\0\x0e".into(), "pgp file"),
        (b"pay\x04\0\x01\x08\0\0\0\0\0\0\0\x48hi\x04\xff\0\0\0\x0e".into(), "pgp file"),
        (b"pay\x05\0\x01\x08\0\0\x05\xff\0\0\0\0\0\0\0\x06".into(), "pgp-key file"),
        (b"pay\0\0\0\0\0\0\x05\xff\0\0\0\0\0\0\0\x06".into(), "pgp-key file"),
        (b"pay\x06\0\x01\x08\0\0\x04\xff\0\0\0\x06".into(), "file"),
        (b"pay\x04\0\x01\x08\0\x04\xff\0\0\0\x05".into(), "file"),
    ] {
        assert_eq!(kinds(&bytes), expected, "{}", bytes.escape_ascii());
    }
    assert_eq!(lines(&signing(&file(&[9])))[1], UNREADABLE);
    let version_6 = [&own_key()[..], &[6, 0x1f, 1, 8, 0, 0, 0, 0, 6, 0xff, 0, 0, 0, 8]].concat();
    assert_eq!(lines(&signing(&version_6))[2], UNREADABLE);
    assert_eq!(
        lines(&signing(&file(&[]))),
        ["sign: a file of 3 bytes, for OpenPGP", DATED, "it reads: | pay"]
    );
}

#[test]
fn only_the_first_user_id_of_a_new_key_is_its_main_one() {
    let marks = |request| {
        let shown = lines(&received(request)).into_iter();
        Vec::from_iter(
            shown.filter(|line| line.starts_with("user id") || line.starts_with("primary")),
        )
    };
    let main = "primary: this is the key's main user id";
    let new = marks(Request::pgp_key(&record(), &options(&["A", "B"], None)));
    assert_eq!(new, ["user id: A", main, "user id: B"]);
    let extended = marks(Request::pgp_extend(&record(), &certificate(), &options(&["B"], None)));
    assert_eq!(extended[1..], ["user id: B"]);

    let known = &extended[0]["user id: ".len()..];
    let extend = |ids: &[&str]| {
        let request = Request::pgp_extend(&record(), &certificate(), &options(ids, Some(9)));
        request.err().map(|error| error.reason())
    };
    assert_eq!(extend(&[&"a".repeat(2048)]), None);
    for id in [" ", "a\nb", &"a".repeat(2049), &"a".repeat(3000)] {
        assert_eq!(extend(&[id]), Some(InvalidInput));
    }
    assert_eq!([extend(&[known]), extend(&["B", "B"])], [Some(Duplicate); 2]);
}

#[test]
fn a_cleartext_is_refused_just_beyond_its_limits() {
    let refusal = |text: String| {
        let request =
            Request::pgp_cleartext(&record(), Hash::Sha256, &certificate(), "", text.as_bytes());
        request.err().map(|error| error.reason())
    };
    assert_eq!(refusal("a".repeat(19_990)), None);
    assert_eq!([refusal("a".repeat(19_991)), refusal("a".repeat(30_000))], [Some(OverLimit); 2]);
}

#[test]
fn nor_is_a_long_cleartext_cut_short() {
    let line = "a".repeat(9_998) + "\r\n";
    let sign = |text: String| {
        Request::pgp_cleartext(&record(), Hash::Sha256, &certificate(), "", text.as_bytes())
    };
    assert_eq!(sign(line.repeat(1_600) + "a").unwrap_err().reason(), OverLimit);
    // Its line ends grow as they are hashed.
    assert_eq!(sign(line.replace('\r', "a").repeat(1_600)).unwrap_err().reason(), OverLimit);
    assert!(sign(line.repeat(1_600)).is_ok());
}

/// A verifier takes the latest self-signature, even if the clock that dated it was ahead.
#[test]
fn an_extension_outdates_every_signature_and_renews_a_direct_one() {
    let scratch = Scratch::with_key();
    scratch.ok(&by_files("pgp key --uid Ada", "key.asc"));
    scratch.ok("biprime pgp revoke --cert key.asc --key keys/key.json --request job.request");
    let make_direct = |fields: &mut serde_json::Value| {
        let data = &mut fields["job"]["sign"]["content"]["bytes"]["data"];
        let mut bytes = base16ct::lower::decode_vec(data.as_str().unwrap()).unwrap();
        let start = 3 + usize::from(u16::from_be_bytes([bytes[1], bytes[2]]));
        bytes[start + 1] = 0x1f;
        bytes[start + 8..start + 12].copy_from_slice(&4_000_000_000u32.to_be_bytes());
        *data = base16ct::lower::encode_string(&bytes).into();
    };
    scratch.write("job.request", reseal(&scratch.text("job.request"), make_direct));
    scratch.ok(&approved("direct.asc"));
    scratch.ok(&by_files("pgp extend --cert direct.asc", "extended.asc"));
    let shown = lines(&Request::load(scratch.path("job.request")).unwrap());
    assert_eq!(
        [&shown[0], &shown[2]],
        ["sign: the settings of an OpenPGP key", "dated: 2096-10-02T07:06:41Z"]
    );
}
