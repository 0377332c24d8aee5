//! What a holder is shown of tokens, SSH and CMS. Their bytes are put together here.

use biprime::ErrorReason::{Ambiguous, InsecureSize, InvalidInput, WrongKindOfFile};
use biprime::{Algorithm, Hash, Request, SshCertificateOptions};

use super::lines::{UNREADABLE, kinds, lines, received, record, signing};
use super::{attribute, der, ssh_string};
use crate::harness::Scratch;
use crate::vectors::to_url;

fn token(header: &str, claims: &str) -> String {
    format!("{}.{}", to_url(header.as_bytes()), to_url(claims.as_bytes()))
}

#[test]
fn whatever_a_lenient_verifier_takes_for_a_token_is_shown_as_one() {
    // These claims have both of the digits in which the two alphabets differ.
    let (header, claims) = (r#"{"alg":"RS256"}"#, r#"{"a":">>>???"}"#);
    let strict = token(header, claims);
    assert!(strict.contains('-') && strict.contains('_'));
    for (text, expected) in [
        (strict.clone(), "token"),
        (strict.replace('-', "+").replace('_', "/"), "token file"),
        (strict.replace("J", "J\n") + "==", "token file"),
    ] {
        let shown = lines(&signing(text.as_bytes()));
        assert_eq!(
            shown[..3],
            ["sign: a token", &format!("header: {header}"), &format!("claims: {claims}")]
        );
        assert_eq!(kinds(text.as_bytes()), expected);
    }
    for (header, expected) in [
        (r#"{"a":1}"#, "token"),
        (r#"{"a":1"#, "token file"),
        (r#"{"a":1,"b64":true}"#, "token file"),
        (r"{\u0061lg:1}", "token file"),
        ("# alg", "token file"),
        (r#"{"a"}"#, "file"),
        (r#"x":"#, "file"),
        ("{x}", "file"),
        ("alg", "file"),
    ] {
        assert_eq!(kinds(token(header, "{}").as_bytes()), expected, "{header}");
    }
}

#[test]
fn a_tokens_header_may_name_the_algorithm_that_signs_it() {
    let with = |header: &str| {
        Request::token_with_header(&record(), Algorithm::Rs256, b"{}", header.as_bytes())
    };
    let shown = lines(&received(with(r#"{"alg":"RS256","kid":"k"}"#)));
    assert_eq!(shown[1], r#"header: {"typ":"JWT","alg":"RS256","kid":"k"}"#);
    assert!(with(r#"{"b64":false}"#).is_err());
}

/// OpenSSH's PROTOCOL.certkeys, for a host's Ed25519 key of zeros.
fn host_certificate(name: &str, nonce: usize, end: u64) -> Vec<u8> {
    let restriction = [ssh_string(b"source-address"), ssh_string(&ssh_string(b"::1"))].concat();
    let permission = [ssh_string(b"permit-pty"), ssh_string(b"")].concat();
    let authority = [ssh_string(b"ssh-ed25519"), ssh_string(&[0; 32])].concat();
    let strings = |all: &[&[u8]]| Vec::from_iter(all.iter().flat_map(|one| ssh_string(one)));
    [
        strings(&[name.as_bytes(), &vec![1; nonce], &[0; 32]]),
        [&7u64.to_be_bytes()[..], &2u32.to_be_bytes()].concat(),
        strings(&[b"an id", &strings(&[b"a", b"b"])]),
        [0, end].map(u64::to_be_bytes).concat(),
        strings(&[&restriction, &permission, b"", &authority]),
    ]
    .concat()
}

#[test]
fn an_ssh_certificate_is_shown_in_full_or_as_a_file_too() {
    const NAME: &str = "ssh-ed25519-cert-v01@openssh.com";
    let scratch = Scratch::new();
    scratch.write("key", [ssh_string(b"ssh-ed25519"), ssh_string(&[0; 32])].concat());
    let listed =
        scratch.ok("echo ssh-ed25519 $(base64 -w0 key) | ssh-keygen -lf - | cut -d' ' -f2");
    let expected = [
        r#"sign: an SSH certificate for the host "a", "b""#,
        "its id: an id",
        &format!("its key: ssh-ed25519 {}", listed.trim()),
        "serial: 7",
        "valid: from 1970-01-01T00:00:00Z to 9999-12-31T23:59:59Z",
        r#"restrictions: source-address="::1""#,
        "permissions: permit-pty",
    ];
    assert_eq!(lines(&signing(&host_certificate(NAME, 32, 253_402_300_799))), expected);
    for end in [253_402_300_800, u64::MAX] {
        assert!(lines(&signing(&host_certificate(NAME, 32, end)))[4].ends_with("FOR EVER"));
    }
    for (name, nonce, expected) in [
        (NAME, 33, "ssh-certificate file"),
        (&format!("{:-<64}", "new-cert"), 32, "ssh-certificate"),
        (&format!("{:-<65}", "new-cert"), 32, "file"),
        ("ssh-ed25519", 32, "file"),
    ] {
        assert!(kinds(&host_certificate(name, nonce, 9)).starts_with(expected), "{name}");
    }
}

#[test]
fn a_certificate_is_made_for_one_sound_key_and_plain_names() {
    let line = |parts: &[&[u8]]| {
        let blob = Vec::from_iter(parts.iter().flat_map(|part| ssh_string(part)));
        format!("{} {}\n", parts[0].escape_ascii(), openssl::base64::encode_block(&blob))
    };
    let key = line(&[b"ssh-ed25519", &[0; 32]]);
    let make = |key: &str, change: &dyn Fn(&mut SshCertificateOptions)| {
        let mut options = SshCertificateOptions::default();
        (options.principals, options.days) = (vec!["ada".into()], 1);
        change(&mut options);
        let request = Request::ssh_certificate(&record(), key.as_bytes(), &options);
        request.map(|request| lines(&request)).map_err(|error| error.reason())
    };
    let command = || Some("true".into());
    let user = make(&format!("# mine\n\n{key}"), &|_| {}).unwrap();
    assert!(user[5] == "restrictions: none" && user[6].contains("permit-pty"));
    assert_eq!(make(&key, &|it| it.is_host = true).unwrap()[6], "permissions: none");
    let scratch = Scratch::new();
    let validity: Vec<&str> = user[4].split(' ').collect();
    let from_now = |date| scratch.ok(&format!("echo $(($(date -d {date} +%s) - $(date +%s)))"));
    let [start, end] = [2, 4].map(|at| from_now(validity[at]).trim().parse::<i64>().unwrap());
    assert!((-400..=-300).contains(&start) && (86_300..=86_400).contains(&end), "{start} {end}");
    // Some programs read a serial number as signed.
    let serial = |_| make(&key, &|_| {}).unwrap()[3]["serial: ".len()..].parse::<i64>();
    assert!((0..40).map(serial).all(|serial| serial.is_ok()));
    let forced = make(&key, &|it| it.force_command = command()).unwrap();
    assert_eq!(forced[5..], [r#"restrictions: force-command="true""#, "permissions: none"]);

    for names in [&[][..], &[""], &["a,b"], &["a\nb"], &["a"; 257]] {
        let made =
            make(&key, &|it| it.principals = names.iter().map(|&name| name.into()).collect());
        assert_eq!(made, Err(InvalidInput), "{names:?}");
    }
    assert_eq!(make(&key, &|it| it.id = "a\nb".into()), Err(InvalidInput));
    assert_eq!(
        make(&key, &|it| (it.is_host, it.force_command) = (true, command())),
        Err(InvalidInput)
    );

    let rsa =
        |bytes: usize| line(&[b"ssh-rsa", &[1, 0, 1], &[&[0][..], &vec![0xff; bytes]].concat()]);
    assert!(make(&rsa(256), &|_| {}).is_ok() && make(&rsa(384), &|_| {}).is_ok());
    for (key, reason) in [
        (rsa(255), InsecureSize),
        (line(&[b"ssh-dss", &[23], &[11], &[4], &[9]]), InsecureSize),
        (key.repeat(2), Ambiguous),
        ("# none\n".into(), WrongKindOfFile),
    ] {
        assert_eq!(make(&key, &|_| {}), Err(reason), "{key}");
    }
}

#[test]
fn an_ssh_signature_with_more_in_it_is_shown_as_a_file_too() {
    let signature = |reserved: &[u8], rest: &[u8]| {
        let fields = [b"git", reserved, b"sha256", &[7; 32]].map(ssh_string).concat();
        [b"SSHSIG", &fields[..], rest].concat()
    };
    assert_eq!(kinds(&signature(b"", b"")), "ssh");
    for bytes in [signature(b"hidden", b""), signature(b"", b"hidden")] {
        assert_eq!((kinds(&bytes), &*lines(&signing(&bytes))[1]), ("ssh file".into(), UNREADABLE));
    }
    for namespace in ["", "a\nb", &"a".repeat(1001)] {
        let request = Request::ssh(&record(), Hash::Sha256, namespace, "", &b""[..]);
        assert_eq!(request.unwrap_err().reason(), InvalidInput);
    }
    let login = [ssh_string(b"id"), vec![50], ssh_string(b"root"), ssh_string(b"ssh-x")].concat();
    assert_eq!(kinds(&login), "ssh-login file");
    let shown = lines(&signing(&login));
    assert_eq!(shown[..2], ["sign: a login to an SSH server", "as the user: root"]);
    assert!(shown[shown.len() - 1].contains("several things at once"));
}

#[test]
fn each_attribute_of_cms_is_shown_and_only_plain_data_has_a_file() {
    let data = attribute(3, &der(6, &[b"\x2a\x86\x48\x86\xf7\x0d\x01\x07\x01"]));
    let time = attribute(5, &der(0x17, &[b"010909014640Z"]));
    let other = attribute(99, &der(0x0c, &[b"hi"]));
    let hash = openssl::sha::sha256(b"abc");
    let digest = attribute(4, &der(4, &[&hash]));
    let whole = der(0x31, &[&other, &data, &time, &digest]);
    let expected = [
        "sign: a file, for CMS",
        "attribute: 1.2.840.113549.1.9.99 0c026869",
        "content type: id-data",
        "dated: 2001-09-09T01:46:40Z",
        &format!("file's digest: sha256 {}", base16ct::lower::encode_string(&hash)),
        "WARNING: this is a BARE DIGEST: it could stand for any file",
    ];
    assert_eq!(lines(&signing(&whole)), expected);

    let short = attribute(4, &der(4, &[&hash[..20]]));
    let has_file = |bytes: &[u8]| lines(&signing(bytes)).concat().contains("digest: sha256");
    assert!(!has_file(&der(0x31, &[&digest])) && !has_file(&der(0x31, &[&data, &short])));
    for (bytes, expected) in [
        (whole, "cms"),
        (der(0x31, &[&digest, &data]), "cms file"),
        (der(0x31, &[&data, &short, &digest]), "cms file"),
        (der(0x31, &[&data]), "file"),
        (der(0x04, &[&data, &digest]), "file"),
    ] {
        assert_eq!(kinds(&bytes), expected, "{}", bytes.escape_ascii());
    }
}
