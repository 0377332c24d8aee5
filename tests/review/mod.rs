//! What a holder sees is what is signed, whatever the request calls it.

mod formats;
mod lines;
mod openpgp;
mod x509;

use biprime::ErrorReason::{Ambiguous, BareDigest, Forbidden, InvalidInput, WrongRequest};
use biprime::{Hash, KeyRecord, Request, RequestKind, printable};
use biprime_math::{Rng, Seed};
use serde_json::{Value, json};

use crate::formats::reseal;
use crate::harness::{QUORUM, SMALL, Scratch, project};
use crate::openpgp::{approved, by_files};
use crate::servers::Servers;
use crate::vectors::{from_url, to_url};

const ASK: &str = "--key keys/key.json --request job.request";
const APPROVE: &str = "biprime approve job.request --share keys/party-1.share --yes";

fn ssh_string(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

fn der(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let contents = parts.concat();
    let length = match (contents.len() as u16).to_be_bytes() {
        [0, short @ ..128] => vec![short],
        [0, low] => vec![0x81, low],
        [high, low] => vec![0x82, high, low],
    };
    [vec![tag], length, contents].concat()
}

/// One of the attributes of PKCS #9.
fn attribute(number: u8, value: &[u8]) -> Vec<u8> {
    let oid = der(6, &[b"\x2a\x86\x48\x86\xf7\x0d\x01\x09", &[number]]);
    der(0x30, &[&oid, &der(0x31, &[value])])
}

/// What a holder is shown of `bytes`, when they are passed off as a file.
fn disguised(scratch: &Scratch, bytes: &[u8]) -> (Value, String) {
    scratch.write("notes.txt", bytes);
    scratch.ok(&format!("biprime sign {ASK} --in notes.txt"));
    (
        scratch.json("biprime info job.request")["kinds"].take(),
        scratch.ok("biprime info job.request"),
    )
}

/// The signed attributes of a signature by OpenSSL, as they are hashed.
fn openssl_attributes(scratch: &Scratch) -> Vec<u8> {
    scratch.ok("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ec.key -subj /CN=x -out ec.pem 2>&1
                openssl cms -sign -binary -in message -signer ec.pem -inkey ec.key -nocerts -outform der -out theirs.cms");
    let line = scratch.ok("openssl asn1parse -inform der -in theirs.cms | grep 'd=5.*cont . 0'");
    let numbers: Vec<usize> = line
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect();
    let [start, _depth, header, length, ..] = numbers[..] else { panic!("{line}") };
    [&[0x31], &scratch.read("theirs.cms")[start + 1..start + header + length]].concat()
}

/// The signed part of a certificate by `ssh-keygen`.
fn openssh_certificate(scratch: &Scratch, options: &str) -> Vec<u8> {
    scratch.ok(&format!(
        "rm -f ca* user*; for name in ca user; do ssh-keygen -q -t ed25519 -N '' -f $name; done
         ssh-keygen -q -s ca -I harmless {options} user.pub; cut -d' ' -f2 user-cert.pub | base64 -d > blob"
    ));
    let whole = scratch.read("blob");
    whole[..whole.len()
        - ssh_string(&[ssh_string(b"ssh-ed25519"), ssh_string(&[0; 64])].concat()).len()]
        .to_vec()
}

#[test]
fn each_kind_is_known_by_its_bytes() {
    let scratch = Scratch::with_key();
    let certificate = openssh_certificate(&scratch, "-n root -O force-command=/bin/sh");
    let attributes = openssl_attributes(&scratch);
    let token = |header: &[u8]| {
        format!("{}.{}", to_url(header), to_url(br#"{"admin":true,"exp":1}"#)).into_bytes()
    };
    let utf16: Vec<u8> = r#"{"alg":"RS256"}"#.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let login =
        [ssh_string(&[7; 32]), vec![50], ssh_string(b"root"), ssh_string(b"ssh-connection")]
            .concat();
    let ssh = [&b"SSHSIG"[..], &[&b"git"[..], b"", b"sha512", &[7; 64]].map(ssh_string).concat()]
        .concat();
    let trailer = |version: u8| {
        [&b"pay me"[..], &[version, 0, 1, 8, 0, 0, version, 0xff, 0, 0, 0, 6]].concat()
    };
    let cases: [(&[u8], &str, &[&str]); 16] = [
        (&certificate, "ssh-certificate", &["the user \"root\"", "FOR EVER", "/bin/sh"]),
        (&openssh_certificate(&scratch, ""), "ssh-certificate", &["ANY user", "WARNING"]),
        (&certificate[..90], "ssh-certificate", &["cannot be read in full"]),
        (&attributes, "cms", &["BARE DIGEST", "dated"]),
        (
            &[&[0x31, 0x82, 0], &attributes[2..]].concat(),
            "cms",
            &["BARE DIGEST", "cannot be read in full"],
        ),
        (&token(b"\xef\xbb\xbf{\"alg\":\"RS256\"}"), "token", &["\"admin\":true", "has expired"]),
        (&token(&utf16), "token", &["\"admin\":true"]),
        (&token(b"{/**/alg:'RS256'}"), "token", &["\"admin\":true"]),
        (&token(b"/**/{\"alg\":\"RS256\"}"), "token", &["\"admin\":true"]),
        (&login, "ssh-login", &["root", "WARNING"]),
        (&ssh, "ssh", &["git", "BARE DIGEST"]),
        (&trailer(4), "pgp", &["| pay me"]),
        (&trailer(6), "pgp-key", &["cannot be read in full"]),
        (&[0x99, 1, 13, 4, 0], "pgp-key", &["cannot be read in full"]),
        (&[1, 2, 3], "file", &["WARNING       it is binary", "| 010203"]),
        (b"SSHSIG is a format.\n", "file", &["| SSHSIG is a format."]),
    ];
    for (bytes, kind, words) in cases {
        let (kinds, shown) = disguised(&scratch, bytes);
        assert!(
            kinds[0] == kind && words.iter().all(|words| shown.contains(words)),
            "{kind}: {shown}"
        );
    }
    // What only resembles a kind is a file too, and all of it is shown.
    let features =
        [&b"ls"[..], &[4, 0, 1, 8, 0, 9, 8, 30], b"\nHIDDEN", &[4, 0xff, 0, 0, 0, 15]].concat();
    for (bytes, kind, words) in [
        ([b"#", &token(br#"{"alg":"RS256"}"#)[..], b"\nHIDDEN"].concat(), "token", "| HIDDEN"),
        (
            format!("{}.pay 1000", to_url(br#"{"alg":"RS256","b64":false}"#)).into(),
            "token",
            ".pay 1000",
        ),
        (trailer(6), "pgp-key", "pay.me"),
        (features, "pgp", "HIDDE"),
    ] {
        let (kinds, shown) = disguised(&scratch, &bytes);
        assert!(kinds == json!([kind, "file"]) && shown.contains(words), "{shown}");
    }
    let (kinds, shown) = disguised(&scratch, &[token(br#"{"alg":"RS256"}"#), trailer(4)].concat());
    assert!(
        kinds == json!(["pgp", "token", "file"]) && shown.contains("several things at once"),
        "{shown}"
    );
}

#[test]
fn lists_of_checksums_are_files_and_no_bytes_make_a_review_panic() {
    let scratch = Scratch::with_key();
    let record = KeyRecord::load(scratch.path("keys/key.json")).unwrap();
    let review = |bytes: &[u8]| {
        let request = Request::sign(&record, Hash::Sha256, "", bytes).unwrap();
        assert!(request.describe_fully().iter().all(|(_, text)| printable(text) == *text));
        request.kinds()
    };
    for number in 0..1000u32 {
        let digest = base16ct::lower::encode_string(&openssl::sha::sha256(&number.to_be_bytes()));
        let line = format!("e{}{}  release-{number}.tar.gz\n", number % 10, &digest[2..]);
        assert_eq!(review(line.as_bytes()), [RequestKind::File], "{line}");
    }
    let mut seeds = vec![openssh_certificate(&scratch, "-n root"), openssl_attributes(&scratch)];
    for command in [
        "pgp key --uid A --days 9",
        "sign --format ssh --in message",
        "csr --subject CN=A --san DNS:a.org",
    ] {
        scratch.ok(&format!("biprime {command} {ASK}"));
        let request: Value = serde_json::from_slice(&scratch.read("job.request")).unwrap();
        seeds.push(
            base16ct::lower::decode_vec(
                request["job"]["sign"]["content"]["bytes"]["data"].as_str().unwrap(),
            )
            .unwrap(),
        );
    }
    let mut rng = Rng::new(Seed::for_tests(20));
    for seed in &seeds {
        for _ in 0..300 {
            let [high, low, value, cut, ..] = rng.block().to_le_bytes();
            let at = usize::from(u16::from_be_bytes([high, low])) % seed.len();
            let mut bytes = seed.clone();
            bytes[at] = value;
            bytes.truncate(if cut < 32 { at } else { usize::MAX });
            assert!(!review(&bytes).is_empty());
        }
    }
}

#[test]
fn all_of_a_file_can_be_read_and_none_of_it_can_pass_for_our_words() {
    let scratch = Scratch::with_key();
    let lines: String = (1..=100).map(|number| format!("line {number}\n")).collect();
    let tricks = "  sign          nothing\u{200b}\u{200f}\u{61c}\u{e0041}\u{202e}\u{fe0f}\u{3164}\u{a0} नमस्ते\n";
    scratch.write("long", format!("{tricks}{lines}"));
    for format in ["raw", "ssh"] {
        scratch.ok(&format!("biprime sign {ASK} --in long --format {format}"));
        let start = scratch.ok(APPROVE);
        assert!(start.contains(r"|   sign          nothing\u{200b}\u{200f}\u{61c}\u{e0041}\u{202e}\u{fe0f}\u{3164}\u{a0} नमस्ते"), "{start}");
        assert!(start.contains("NOT ALL SHOWN") && !start.contains("line 100"), "{start}");
        let all = scratch.ok("biprime approve job.request --show");
        assert!(all.contains("| line 100\n") && !all.contains("NOT ALL SHOWN"), "{all}");
        scratch.ok("biprime info job.request --extract - | cmp - long");
    }
    let (_, shown) = disguised(&scratch, format!("{}hidden", " ".repeat(300)).as_bytes());
    assert!(shown.contains("NOT ALL SHOWN"), "{shown}");

    scratch.ok(&format!("biprime sign --key keys/key.json --request other.request --in message; {APPROVE} other.request; test -f other.1.partial"));
    scratch.refused_as(
        InvalidInput,
        &format!("{APPROVE} other.request --out x"),
        &["--out is for one request"],
    );
}

#[test]
fn what_stands_for_unseen_data_is_a_bare_digest_in_every_format() {
    let scratch = Scratch::new();
    scratch.ok(&format!(
        "openssl genrsa -out private.pem; biprime import --key private.pem --refuse-digests --out keys
         openssl req -x509 -key private.pem -subj /CN=x -out cert.pem
         biprime pgp key {QUORUM} --uid A --out cert.asc; head -c 600000 /dev/zero > large; head -c 17000000 /dev/zero > huge"
    ));
    for (format, file) in [
        ("pgp --cert cert.asc", "large"),
        ("ssh", "large"),
        ("cms --cert cert.pem", "large"),
        ("ssh", "huge"),
    ] {
        scratch.ok(&format!("biprime sign {QUORUM} --in {file} --format {format} --out at-hand; biprime sign {ASK} --in {file} --format {format}"));
        assert!(scratch.ok("biprime info job.request").contains("BARE DIGEST"));
        scratch.refused_as(BareDigest, APPROVE, &["--in"]);
        scratch.refused_as(
            BareDigest,
            "biprime info job.request --extract x",
            &["carries no file"],
        );
        scratch.refused_as(WrongRequest, &format!("{APPROVE} --in message"), &["not the file"]);
        let shown = scratch.ok(&format!("{APPROVE} --in {file}"));
        assert!(shown.contains("your copy") && !shown.contains("BARE DIGEST"), "{shown}");
    }

    // A carried file counts only if the signed bytes hold its digest.
    scratch.ok(&format!("biprime sign {ASK} --in message --format ssh; {APPROVE}"));
    let swapped = reseal(&scratch.text("job.request"), |fields| {
        fields["job"]["sign"]["content"]["bytes"]["file"] = "6869".into()
    });
    scratch.write("job.request", swapped);
    scratch.refused_as(BareDigest, APPROVE, &[]);

    // Having the attributes is not having the file that they stand for.
    scratch.write("attributes", openssl_attributes(&scratch));
    scratch.refused_as(BareDigest, &format!("biprime sign {QUORUM} --in attributes --out x"), &[]);
    scratch.ok(&format!("biprime sign {ASK} --in attributes; {APPROVE} --in message"));
    scratch.refused_as(BareDigest, &format!("{APPROVE} --in attributes"), &[]);

    // Nor is having content that stands for other data, as Authenticode's does.
    let mut indirect = scratch.read("attributes");
    let data = indirect.windows(3).position(|end| end == [1, 7, 1]).unwrap();
    indirect[data + 2] = 2;
    scratch.write("indirect", indirect);
    scratch.ok(&format!("biprime sign {ASK} --in indirect"));
    scratch.refused_as(WrongRequest, &format!("{APPROVE} --in message"), &[]);

    // A format's own fields may follow the holder's copy, but nothing else.
    scratch.ok(&format!(
        "cat large message > longer; biprime sign {ASK} --in longer --format pgp --cert cert.asc"
    ));
    let smuggled = reseal(&scratch.text("job.request"), |fields| {
        let suffix = &mut fields["job"]["sign"]["content"]["digest"]["suffix"];
        *suffix =
            (base16ct::lower::encode_string(b"a message\n") + suffix.as_str().unwrap()).into();
    });
    scratch.write("job.request", smuggled);
    scratch.refused_as(WrongRequest, &format!("{APPROVE} --in large"), &["not the file"]);
    let fields = [&[4, 0][..], b"\nHIDDEN\n", &[4, 0xff, 0, 0, 0, 10]].concat();
    scratch.write("longer", [scratch.read("large"), fields.clone()].concat());
    scratch.ok(&format!("biprime sign {ASK} --in longer"));
    let smuggled = reseal(&scratch.text("job.request"), |request| {
        request["job"]["sign"]["content"]["digest"]["suffix"] =
            base16ct::lower::encode_string(&fields).into();
        request["version"] = 2.into();
    });
    scratch.write("job.request", smuggled);
    scratch.refused_as(WrongRequest, &format!("{APPROVE} --in large"), &["not the file"]);
}

#[test]
fn no_result_is_wrapped_as_another_kind_than_was_approved() {
    let scratch = Scratch::with_key();
    let combine = approved("result");
    scratch.ok(&format!(
        "{}; openssl req -verify -in result",
        by_files("csr --subject CN=a", "result")
    ));
    scratch.ok(&format!("biprime sign {ASK} --in message"));
    let file = scratch.text("job.request");
    for request in [
        file,
        std::fs::read_to_string(project().join("tests/fixtures/use-v1/crl.request")).unwrap(),
    ] {
        let wrap = |fields: &mut Value| {
            fields["job"]["sign"]["wrapping"] = "certificate_request".into();
            fields["version"] = 2.into();
        };
        scratch.write("job.request", reseal(&request, wrap));
        scratch.refused(&combine, &["does not hold what its result is to be made of"]);
    }
}

#[test]
fn the_reply_key_is_shown_as_it_is_used() {
    let scratch = Scratch::new();
    scratch.ok(&format!(
        "biprime keygen --local {SMALL} --security passive --usage decrypt --out keys
         openssl pkeyutl -encrypt -pubin -inkey keys/public.pem -in message -out secret; biprime decrypt {ASK} --in secret"
    ));
    let key = scratch.ok("age-keygen -y job.request.key");
    let padded = reseal(&scratch.text("job.request"), |fields| {
        fields["reply_to"] = format!("{}{key}", " ".repeat(100)).into()
    });
    scratch.write("job.request", padded);
    assert!(scratch.ok(APPROVE).contains(&format!("readable by   {key}")));
}

#[test]
fn a_servers_policy_limits_a_client_to_kinds() {
    let policy = "format = 'biprime policy'\nversion = 2\n[[allow]]\nclient = 'app.card'\noperations = ['sign']\nkinds = ['ssh', 'cms', 'token']";
    let servers = Servers::new(
        &[("keys", "--bits 1024")],
        &format!("echo \"{policy}\" > policy.toml"),
        "--policy policy.toml",
    );
    let scratch = servers.scratch();
    let sign = "biprime sign --service keys.toml --out result --in";
    scratch.ok(&format!("{sign} message --format ssh; echo {{}} > claims; biprime jwt --service keys.toml --claims claims --out token"));
    scratch.write("certificate", openssh_certificate(scratch, "-n root"));
    scratch.write("attributes", openssl_attributes(scratch));
    let token = scratch.text("token");
    scratch.write(
        "both",
        [token.rsplit_once('.').unwrap().0.as_bytes(), &[4, 0, 1, 8, 0, 0, 4, 0xff, 0, 0, 0, 6]]
            .concat(),
    );
    for (file, words) in [
        ("message", "the kind 'file'"),
        ("certificate", "the kind 'ssh-certificate'"),
        ("attributes", "bare digests"),
        ("both", "the kind 'pgp'"),
    ] {
        scratch.refused_as(Forbidden, &format!("{sign} {file}"), &[words]);
    }
}

#[test]
fn a_token_takes_further_headers_and_is_never_altered() {
    let scratch = Scratch::with_key();
    let jwt = format!("biprime jwt {QUORUM} --claims claims --header header");
    scratch.write("claims", "{}");
    scratch.write("header", "\u{feff}{ \"x5t\": \"abc\",\r\n \"typ\": \"at+jwt\" }");
    let token = scratch.ok(&format!("{jwt} --out -"));
    let header: Value =
        serde_json::from_slice(&from_url(token.split('.').next().unwrap())).unwrap();
    assert!(
        header["x5t"] == "abc"
            && header["typ"] == "at+jwt"
            && header["alg"] == "RS256"
            && header["kid"].is_string()
    );

    for (file, text, reason, words) in [
        ("header", &br#"{"alg":"none"}"#[..], InvalidInput, "is not RS256"),
        ("header", br#"{"kid":"a","kid":"b"}"#, Ambiguous, "\"kid\" comes twice"),
        ("claims", b"{\"sub\":\"Zo\xeb\"}", InvalidInput, "not text in UTF-8"),
        ("claims", br#"{"a":[{"sub":1,"s\u0075b":2}]}"#, Ambiguous, "\"sub\" comes twice"),
    ] {
        scratch.ok("echo {} | tee claims > header");
        scratch.write(file, text);
        scratch.refused_as(reason, &format!("{jwt} --out x"), &[&format!("error: {file}"), words]);
    }
}
