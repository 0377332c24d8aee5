//! What is refused before anyone signs, and what holders are shown.

use biprime::ErrorReason::{
    Damaged, Expired, Forbidden, InsecureSize, InvalidInput, Unsupported, Unwritable,
    WouldOverwrite,
};

use super::{LOWER, issue, lower, request, root};
use crate::harness::{QUORUM, Scratch, project, skipped};
use crate::requests::approve;

const BY_FILES: &str = "--key keys/key.json --request job.request";

/// What holders see of the certificate for leaf.csr, and the notices of the requester.
fn shown(scratch: &Scratch, options: &str) -> String {
    let asking = scratch.run(&format!("biprime ca issue --csr leaf.csr {BY_FILES} {options}"));
    asking.expect(0, &[]).stderr + &scratch.ok("biprime approve job.request --show")
}

#[track_caller]
fn assert_has(text: &str, words: &[&str]) {
    words.iter().for_each(|word| assert!(text.contains(word), "{word:?} is not in {text}"));
}

#[test]
fn the_shared_cases_give_their_right_results() {
    let cases = project().join("../shared/cases/requests");
    if !cases.is_dir() {
        return skipped("the shared requests, since ../shared/cases is absent");
    }
    let scratch = root("");
    let take = |case: &str| {
        std::fs::copy(cases.join(format!("{case}.csr")), scratch.path("leaf.csr")).unwrap()
    };
    for (case, profile, words) in [
        ("teletex-subject", "client", &["O=Müller AG, CN=admin"][..]),
        ("logon-name", "client", &["UPN:user@example.org"]),
        ("comma-in-value", "client", &["Example\\, CN=admin"]),
        ("microsoft-attribute", "server", &["DNS:www.example.org, DNS:alt.example.org"]),
        ("bmp-cn", "server", &["DNS:www.example.org"]),
        ("challenge-ia5", "client", &["a certificate"]),
        ("pss-key", "client", &["RSA-PSS of 2048 bits"]),
        ("server-and-client", "server", &["purpose clientAuth, which is left out", "the policy"]),
    ] {
        take(case);
        assert_has(&shown(&scratch, &format!("--profile {profile}")), words);
    }
    let command = issue("--csr leaf.csr --profile client --out cert.pem");
    for (case, words) in
        [("rsa1024-sha1", "1024 bits"), ("san-url", "no host name"), ("san-dots", "no host name")]
    {
        take(case);
        scratch.refused(&command, &[words]);
    }
    take("rsa-no-null");
    let structure =
        scratch.ok(&format!("{command}; openssl asn1parse -in cert.pem | grep -A1 :rsaEncryption"));
    assert_has(&structure, &["NULL"]);
}

#[test]
fn holders_see_every_name_and_extension_without_ambiguity() {
    let scratch = root(
        "--crl-url http://a.example.org/r.crl --crl-url http://b.example.org/r.crl \
                        --ocsp-url http://ocsp.example.org",
    );
    scratch.write("names.cnf", "[req]\ndistinguished_name=dn\nreq_extensions=ext\nstring_mask=default\nprompt=no\n\
        [dn]\nO=Müller, CN=admin\nCN=\" a+b\"\n[ext]\nsubjectAltName=@names\n[names]\nURI=https://example.org/a,DNS:b\n\
        otherName.1=1.3.6.1.4.1.311.20.2.3;UTF8:user@example.org\notherName.2=2.999.7;SEQUENCE:realm\ndirName=inner\n\
        RID=2.25.329800735698586629295641978511506172918\nIP=2001:db8::1\n[inner]\nO=Inner\n[realm]\na=UTF8:x\nb=INT:5\n");
    request(&scratch, "ec -pkeyopt ec_paramgen_curve:P-384", "-config names.cnf");
    let text = shown(&scratch, "--eku client,1.2.3.4 --policy 2.999.1 --hash sha384");
    assert_has(
        &text,
        &[
            "O=Müller\\, CN=admin, CN=\\ a\\+b",
            "URI:\"https://example.org/a,DNS:b\"",
            "UPN:user@example.org",
            "other 2.999.7:{\"x\", 0x05}",
            "dirName:\"O=Inner\"",
            "RID:2.25.329800735698586629295641978511506172918",
            "IP:2001:db8::1",
            "ü is U+00FC",
            "ECDSA P-384",
            "client, 1.2.3.4",
            "URI:http://a.example.org/r.crl, URI:http://b.example.org/r.crl",
            "OCSP at URI:http://ocsp.example.org",
            "RSA with sha384",
        ],
    );
    approve(&scratch, "");
    let issued = scratch
        .json("biprime combine job.request 1.partial 3.partial --key keys/key.json --out cert.pem");
    assert_has(&text, &[issued["serial"].as_str().unwrap()]);
    let theirs = scratch.ok(
        "openssl verify -x509_strict -CAfile root.pem cert.pem; openssl x509 -in cert.pem -text",
    );
    assert_has(&theirs, &["Policy: 2.999.1", "sha384WithRSAEncryption"]);
}

#[test]
fn what_cannot_be_shown_cannot_be_approved() {
    let scratch = Scratch::with_key();
    let signed_part = |extension: &str| {
        scratch.ok(&format!(
            "openssl req -x509 -newkey ed25519 -nodes -keyout x.key -subj /CN=x {extension} \
             | openssl asn1parse -strparse 4 -noout -out part"
        ));
        scratch.read("part")
    };
    let plain = signed_part("");
    let length = usize::from(plain[1]).saturating_sub(0x80);
    let indefinite = [&[0x30, 0x80], &plain[2 + length..], &[0, 0]].concat();
    let mut twice = signed_part("-addext subjectAltName=DNS:a -addext issuerAltName=DNS:b");
    let at = twice.windows(5).position(|bytes| bytes == [6, 3, 0x55, 0x1d, 0x12]).unwrap();
    twice[at + 4] = 0x11;
    signed_part("");
    let approve = format!(
        "biprime sign --in part {BY_FILES}; biprime approve job.request --share keys/party-1.share --yes"
    );
    scratch.ok(&approve);
    for (bytes, cause) in [
        (signed_part("-addext 1.2.3.4=DER:0500"), "1.2.3.4 is unknown"),
        (signed_part("-addext subjectAltName=DER:3003820161ff"), "'names' cannot be read"),
        (twice, "stands twice"),
        (indefinite, "not well-formed"),
    ] {
        scratch.write("part", bytes);
        scratch.refused(&approve, &["cannot be approved", cause]);
    }
}

#[test]
fn bad_subjects_and_names_are_refused_with_their_cause() {
    let scratch = root("");
    let long = format!("CN={}", "a".repeat(70));
    for (subject, cause) in [
        ("C=Germany", "two letters"),
        ("CN=a,OU=", "is empty"),
        (&long, "70 characters"),
        ("CN=a,serialNumber=a_b", "PrintableString"),
        ("CN=a+CN=b", "twice"),
    ] {
        let init = format!("biprime ca init --dir other --subject '{subject}' {QUORUM} --out x");
        scratch.refused_as(InvalidInput, &init, &[cause]);
    }
    assert!(!scratch.path("other").exists());
    request(&scratch, "ed25519", "-subj /CN=leaf");
    for name in [
        "DNS:a..org",
        "DNS:-a.org",
        "DNS:a.org.",
        "DNS:a.*.org",
        "DNS:192.0.2.1",
        "email:a@b@c.org",
        "URI:example.org",
        "URI:http://a.org/%zz",
    ] {
        scratch.refused_as(
            Damaged,
            &issue(&format!("--csr leaf.csr --profile client --san '{name}' --out x")),
            &["it is no"],
        );
    }
    request(&scratch, "ed25519", "-subj '/O=Example, Inc./CN=Example Root'");
    scratch.refused(&issue("--csr leaf.csr --profile client --out x"), &["own name"]);
    request(&scratch, "ed448", "-subj /CN=leaf");
    scratch.refused_as(Unsupported, &issue("--csr leaf.csr --profile client --out x"), &["Ed448"]);
    request(&scratch, "rsa:1024 -sha1", "-subj /CN=leaf");
    scratch.refused_as(
        InsecureSize,
        &issue("--csr leaf.csr --profile client --out x"),
        &["1024 bits"],
    );
}

#[test]
fn an_issuers_usage_purposes_and_constraints_are_heeded() {
    let scratch = root("");
    lower(
        &scratch,
        "--exclude 203.0.113.9 --permit DNS:example.org --exclude DNS:secret.example.org \
                     --permit URI:.example.org --permit dirName:O=Example --eku server,client",
    )
    .expect(0, &["leave these types of name open: IP, email"]);
    assert_has(&scratch.ok("openssl x509 -in sub.pem -text"), &["IP:203.0.113.9/255.255.255.255"]);
    let ours =
        format!("biprime ca issue --dir sub --csr leaf.csr {LOWER} --out cert.pem --profile");
    let theirs = "openssl x509 -req -in leaf.csr -CA sub.pem -CAkey lower.pem -copy_extensions copy \
                  | openssl verify -CAfile root.pem -untrusted sub.pem";
    for (wishes, is_permitted) in [
        ("/O=EXAMPLE/CN=a -addext subjectAltName=URI:spiffe://a.example.org/b", true),
        ("/O=Example/CN=a -addext subjectAltName=URI:spiffe://example.org/b", false),
        ("/O=Example/CN=a -addext subjectAltName=URI:urn:example:a", false),
        ("/O=Example/CN=www.example.org", true),
        ("/O=Example/CN=www.example.com", false),
        ("/O=Other/CN=a", false),
        ("/CN=a/O=Example", false),
    ] {
        request(&scratch, "ed25519", &format!("-subj {wishes}"));
        assert_eq!(scratch.run(theirs).status == Some(0), is_permitted, "{wishes}");
        match is_permitted {
            true => drop(scratch.ok(&format!("{ours} client"))),
            false => scratch.refused_as(Forbidden, &format!("{ours} client"), &["rule out"]),
        }
    }
    request(&scratch, "ed25519", "-subj /O=Example");
    scratch.refused_as(
        Forbidden,
        &format!("{ours} server --san 'DNS:*.example.org'"),
        &["rule out"],
    );
    scratch.refused_as(Forbidden, &format!("{ours} code"), &["purposes", "without code"]);

    let adopt = |usage: &str| {
        scratch.ok(&format!(
            "openssl req -x509 -key lower.pem -subj /CN=Lower -addext keyUsage={usage} -out own.pem
             biprime ca adopt --dir sub --cert own.pem"
        ))
    };
    adopt("cRLSign");
    scratch.refused_as(Forbidden, &format!("{ours} client"), &["without Key Cert Sign"]);
    adopt("keyCertSign");
    scratch.refused_as(
        Forbidden,
        &format!("biprime ca crl --dir sub {LOWER} --out x"),
        &["without CRL Sign"],
    );
}

#[test]
fn the_limits_of_a_chain_in_any_order_and_form_are_heeded() {
    let scratch = root("");
    lower(&scratch, "--path-length 1 --permit DNS:example.org");
    let lowest = "--share lowest/party-1.share --share lowest/party-2.share";
    scratch.ok(&format!(
        "openssl genrsa 2048 | biprime import --key - --out lowest
         biprime ca init --dir end --subject CN=Lowest --csr {lowest} --out end.csr
         biprime ca issue --dir sub --csr end.csr --profile intermediate {LOWER} --out end.pem
         cat root.pem end.pem sub.pem > mixed.pem
         openssl crl2pkcs7 -nocrl -certfile mixed.pem -out chain.p7b
         openssl crl2pkcs7 -nocrl -certfile mixed.pem -outform der -out der.p7b"
    ));
    request(&scratch, "ed25519", "-subj /CN=www.example.com");
    for file in ["mixed.pem", "chain.p7b", "der.p7b"] {
        scratch
            .ok(&format!("rm -rf copy; cp -r end copy; biprime ca adopt --dir copy --cert {file}"));
        let command =
            format!("biprime ca issue --dir copy --csr leaf.csr --profile server {lowest} --out x");
        scratch.refused_as(Forbidden, &command, &["CN=Lower", "rule out"]);
    }
    assert_eq!(scratch.json("biprime ca revoke --dir sub --cert der.p7b")["revoked"], 1);
}

#[test]
fn a_fault_in_an_existing_issuers_name_is_only_warned_of() {
    let scratch = Scratch::new();
    scratch.ok("openssl req -x509 -newkey rsa:2048 -nodes -keyout old.key -out root.pem \
                    -subj /emailAddress=nobody/CN=Old -addext keyUsage=keyCertSign,cRLSign
                biprime import --key old.key --out keys; biprime ca import --key keys/key.json --cert root.pem");
    request(&scratch, "ed25519", "-subj /CN=leaf");
    scratch
        .run(&issue("--csr leaf.csr --profile client --out cert.pem"))
        .expect(0, &["is no mailbox"]);
    scratch
        .run(&format!("biprime ca renew --days 99 {QUORUM} --out root.pem"))
        .expect(0, &["must stay"]);
    scratch.ok("openssl verify -x509_strict -CAfile root.pem cert.pem");
}

#[test]
fn of_two_pending_foundings_only_the_first_to_be_signed_counts() {
    for second in ["", "--csr"] {
        let scratch = Scratch::with_key();
        for (name, options) in [("a", ""), ("b", second)] {
            scratch.ok(&format!(
                "biprime ca init --subject CN={name} --crl-url http://example.org/{name} {options} \
                     --key keys/key.json --request {name}.request
                 for k in 1 2; do biprime approve {name}.request --share keys/party-$k.share --yes; done"
            ));
        }
        let combine = |name| {
            format!(
                "biprime combine {name}.request {name}.?.partial --key keys/key.json --out {name}.pem"
            )
        };
        scratch.ok(&format!("{0}; {0}", combine("a")));
        scratch.refused_as(Expired, &combine("b"), &["another request"]);
        assert!(!scratch.path("b.pem").exists());
        assert_eq!(scratch.json("biprime ca status")["crl_urls"][0], "http://example.org/a");
    }
}

#[test]
fn a_bad_place_for_the_result_is_found_before_signing() {
    let scratch = root("");
    request(&scratch, "ed25519", "-subj /CN=leaf");
    let before = scratch.read("root.pem");
    scratch.refused_as(Unwritable, &issue("--csr leaf.csr --profile client --out no/such/x"), &[]);
    for profile in ["client", "intermediate"] {
        let command = issue(&format!("--csr leaf.csr --profile {profile} --out root.pem"));
        scratch.refused_as(WouldOverwrite, &command, &["an authority's certificate"]);
    }
    scratch.refused_as(WouldOverwrite, &format!("biprime ca crl {QUORUM} --out root.pem"), &[]);
    shown(&scratch, "--profile client");
    approve(&scratch, "");
    let combine =
        "biprime combine job.request 1.partial 2.partial --key keys/key.json --out root.pem";
    scratch.refused_as(WouldOverwrite, combine, &[]);
    assert_eq!(scratch.read("root.pem"), before);
    assert_eq!(scratch.json("biprime ca status")["issued"], 0);
}

#[test]
fn nothing_is_signed_under_a_clock_outside_the_issuers_life() {
    let scratch = root("--days 30");
    if !scratch.has("faketime", "an authority under a wrong clock") {
        return;
    }
    request(&scratch, "ed25519", "-subj /CN=leaf");
    for shift in ["-1d", "+31d"] {
        for command in
            [issue("--csr leaf.csr --profile client"), format!("biprime ca crl {QUORUM}")]
        {
            scratch.refused_as(
                Expired,
                &format!("faketime -f {shift} {command} --out x"),
                &["the clock says"],
            );
        }
    }
    scratch.ok(&format!("faketime -f +31d biprime ca renew --days 30 {QUORUM} --out root.pem"));
}

#[test]
fn a_damaged_certificate_is_not_cross_signed() {
    let scratch = root("");
    scratch.ok("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout x.key \
                -subj /CN=Other -addext nameConstraints='permitted;DNS:example.org' -outform der -out other.der");
    let command = issue("--cert other.der --out cross.pem");
    scratch.ok(&command);
    let whole = scratch.read("other.der");
    for (mark, cause) in
        [(&b"\x03\x42\x00\x04"[..], "no point"), (b"example.", "signature is wrong")]
    {
        let mut damaged = whole.clone();
        damaged[whole.windows(mark.len()).position(|bytes| bytes == mark).unwrap() + 5] ^= 1;
        scratch.write("other.der", damaged);
        scratch.refused_as(Damaged, &command, &[cause]);
    }
}
