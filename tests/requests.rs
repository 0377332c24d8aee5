//! Signing and decrypting, with shares at hand and by files.

use biprime::ErrorReason::{
    BareDigest, InvalidInput, NoQuorum, WrongKey, WrongRequest, WrongUsage,
};
use serde_json::Value;

use crate::formats::reseal;
use crate::harness::{QUORUM, SMALL, Scratch};
use crate::vectors::{from_url, to_url};

const ASK: &str = "--key keys/key.json --request job.request";
const COMBINE: &str = "biprime combine job.request --key keys/key.json --out result";

/// Has all three holders approve `job.request`. Returns what the first was shown.
pub fn approve(scratch: &Scratch, options: &str) -> String {
    let each = |party| {
        scratch.ok(&format!("biprime approve job.request --share keys/party-{party}.share --out {party}.partial --yes {options}"))
    };
    [1, 2, 3].map(each)[0].clone()
}

/// `partial` with a holder's signature that is made here, by OpenSSL and from the format's page.
pub fn signed_anew(scratch: &Scratch, partial: &str) -> String {
    use openssl::bn::{BigNum, BigNumContext};
    use openssl::sha::sha256;
    reseal(partial, |fields| {
        let party = fields["party"].as_u64().unwrap();
        let share: Value =
            serde_json::from_slice(&scratch.read(&format!("keys/party-{party}.share"))).unwrap();
        let number = |hex: &Value| BigNum::from_hex_str(hex.as_str().unwrap()).unwrap();
        let modulus = number(&share["key"]["modulus"]);
        let secret = number(&share["secret"]);
        let raise = |base: &BigNum, exponent: &BigNum| {
            let mut power = BigNum::new().unwrap();
            power.mod_exp(base, exponent, &modulus, &mut BigNumContext::new().unwrap()).unwrap();
            power
        };
        let base = raise(&number(&share["key"]["check_base"]), &BigNum::from_u32(2).unwrap());
        let nonce = BigNum::from_u32(12345).unwrap();
        let answer = base16ct::lower::decode_vec(fields["answer"].as_str().unwrap()).unwrap();
        let digest = base16ct::lower::encode_string(&sha256(&answer));
        let message = format!(
            "biprime partial, version 2\n{}\n{digest}",
            fields["request"].as_str().unwrap()
        );
        let mut hashed = [
            &b"biprime holder's signature, version 1\n"[..],
            &sha256(message.as_bytes()),
            &[party as u8],
        ]
        .concat();
        for number in [&modulus, &base, &raise(&base, &secret), &raise(&base, &nonce)] {
            hashed.extend(number.to_vec_padded(modulus.num_bytes()).unwrap());
        }
        let challenge = &sha256(&hashed)[..16];
        let response = &nonce + &(&secret * &BigNum::from_slice(challenge).unwrap());
        let length = fields["signed"]["signature"].as_str().unwrap().len() / 2 - 16;
        let signature = [challenge, &response.to_vec_padded(length as i32).unwrap()].concat();
        fields["signed"] = serde_json::json!({ "digest": digest, "signature": base16ct::lower::encode_string(&signature) });
    })
}

#[test]
fn pss_works_both_ways_with_openssl() {
    let scratch = Scratch::with_key();
    scratch.ok(&format!("biprime export-private {QUORUM} --out private.pem"));
    for (hash, length) in [("sha256", 32), ("sha224", 0), ("sha384", 11), ("sha512", 190)] {
        let theirs = format!(
            "openssl dgst -{hash} -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:{length}"
        );
        let verify = format!(
            "biprime verify --key keys/public.pem --in message --signature theirs --padding pss --hash {hash}"
        );
        scratch.ok(&format!(
            "biprime sign {QUORUM} --in message --out ours --padding pss --hash {hash} --salt-length {length}
             {theirs} -verify keys/public.pem -signature ours message
             {theirs} -sign private.pem -out theirs message; {verify}"
        ));
        scratch.run(&format!("{verify} --salt-length 5")).expect(1, &[]);
    }
    scratch.refused_as(
        InvalidInput,
        &format!("biprime sign {QUORUM} --in message --out x --padding pss --salt-length 223"),
        &["too short"],
    );
    scratch.refused_as(
        InvalidInput,
        &format!("biprime sign {QUORUM} --in message --out x --salt 00"),
        &["with --padding pss"],
    );
}

#[test]
fn oaep_takes_its_options_apart_and_fails_in_one_way() {
    let scratch = Scratch::new();
    scratch.ok(&format!("biprime keygen --local {SMALL} --usage decrypt --out keys"));
    let encrypt = "openssl pkeyutl -encrypt -pubin -inkey keys/public.pem -in message -out secret -pkeyopt rsa_padding_mode";
    scratch.ok(&format!("{encrypt}:oaep -pkeyopt rsa_oaep_md:sha384 -pkeyopt rsa_mgf1_md:sha1 -pkeyopt rsa_oaep_label:c0de"));
    let options = "--in secret --hash sha384 --mgf-hash sha1 --label C0DE";
    assert_eq!(scratch.ok(&format!("biprime decrypt {QUORUM} {options} --out -")), "a message\n");

    // By files, only the reply key opens the partials.
    scratch.ok(&format!("biprime decrypt {ASK} {options}"));
    assert!(approve(&scratch, "").contains("readable by   age1"));
    scratch
        .ok(&format!("{COMBINE} 1.partial 3.partial; cmp result message; age-keygen -o other.key"));
    assert_eq!(scratch.ok("find result job.request.key -perm 600 | wc -l").trim(), "2");
    scratch.refused_as(
        NoQuorum,
        &format!("{COMBINE} 1.partial 3.partial --reply-key other.key"),
        &["1.partial", "encrypted"],
    );

    let good = scratch.read("secret");
    let mut errors = vec![scratch.run(&format!(
        "biprime decrypt {QUORUM} --in secret --hash sha384 --mgf-hash sha1 --out x"
    ))];
    for bad in [&good[1..], &[0; 128], &[255; 128], &[&good[..127], &[good[127] ^ 1]].concat()] {
        scratch.write("secret", bad);
        errors.push(scratch.run(&format!("biprime decrypt {QUORUM} {options} --out x")));
    }
    assert!(
        errors.iter().all(|e| e.status == Some(1) && e.stderr == "error: decryption failed\n")
            && !scratch.path("x").exists()
    );
    scratch.refused_as(
        InvalidInput,
        &format!("biprime decrypt {QUORUM} --in secret --out x --padding pkcs1"),
        &["Bleichenbacher"],
    );
    scratch.refused_as(
        WrongUsage,
        &format!("biprime sign {QUORUM} --in message --out x"),
        &["the usage decrypt"],
    );
}

#[test]
fn a_wrong_partial_is_named_and_good_ones_still_sign() {
    let scratch = Scratch::with_key();
    scratch.ok(&format!("biprime sign {ASK} --in message"));
    scratch.refused_as(
        InvalidInput,
        "biprime approve job.request --share keys/party-1.share --out 1.partial",
        &["a file of 10 bytes", "--yes"],
    );
    assert!(approve(&scratch, "").contains(&scratch.ok("sha256sum message")[..64]));
    let good = scratch.text("2.partial");
    let flip = |at: usize| {
        reseal(&good, |fields| {
            let mut digits = fields["answer"].as_str().unwrap().to_owned();
            let digit = if &digits[at..=at] == "0" { "1" } else { "0" };
            digits.replace_range(at..=at, digit);
            fields["answer"] = digits.into();
        })
    };
    // A partial that is relabelled, spoilt or not, gets no holder named.
    let relabelled = reseal(&scratch.text("3.partial"), |fields| fields["party"] = 2.into());
    let without_signature = |text: &str| {
        let fields =
            reseal(text, |fields| _ = fields.as_object_mut().unwrap().shift_remove("signed"));
        fields.replace("\"version\":2", "\"version\":1")
    };
    // The power, the challenge, a response, and nothing at all.
    let spoilt =
        [flip(100), flip(520), flip(900), reseal(&good, |fields| fields["answer"] = "".into())];
    let spoilt_too = reseal(&relabelled, |fields| fields["answer"] = "00".into());
    let cases = [
        (spoilt_too, "has not signed it"),
        (without_signature(&relabelled), "anyone could have made it"),
        (without_signature(&spoilt[0]), "anyone could have made it"),
        (relabelled, "has not signed it"),
    ];
    let verdict = |words: &str| {
        let combining = scratch.run(&format!("{COMBINE} 2.partial 1.partial --json"));
        combining.expect(4, &["2.partial", words]).json()["suspects"].take()
    };
    for (wrong, words) in cases {
        scratch.write("2.partial", wrong);
        assert_eq!(verdict(words), serde_json::json!([]));
    }
    for wrong in &spoilt {
        scratch.write("2.partial", wrong);
        assert_eq!(verdict("changed after party 2 signed it"), serde_json::json!([2]));
        scratch.write("2.partial", signed_anew(&scratch, wrong));
        assert_eq!(verdict("party 2 is wrong"), serde_json::json!([2]));
    }
    scratch
        .run(&format!("{COMBINE} 2.partial message 1.partial 3.partial"))
        .expect(0, &["party 2 is wrong"]);
    scratch.ok("openssl dgst -sha256 -verify keys/public.pem -signature result message");
    scratch.refused_as(
        NoQuorum,
        &format!("{COMBINE} 1.partial 1.partial"),
        &["answered already", "got 1"],
    );

    // Even for the same file, and even if it is labelled anew.
    let id = scratch.json(&format!("biprime sign {ASK} --in message"))["request"].clone();
    scratch.refused_as(
        NoQuorum,
        &format!("{COMBINE} 1.partial 3.partial"),
        &["answers another request"],
    );
    scratch.write("1.partial", reseal(&scratch.text("1.partial"), |fields| fields["request"] = id));
    scratch.run(&format!("{COMBINE} 1.partial")).expect(4, &["has not signed it"]);
}

#[test]
fn a_bare_digest_is_shown_as_such_and_can_be_refused() {
    let scratch = Scratch::with_key();
    let digest = format!("--digest {}", &scratch.ok("sha256sum message")[..64]);
    scratch.ok(&format!("biprime sign {ASK} {digest}"));
    assert!(approve(&scratch, "").contains("BARE DIGEST"));
    scratch.ok(&format!("{COMBINE} 1.partial 2.partial; openssl dgst -sha256 -verify keys/public.pem -signature result message"));
    scratch.refused_as(
        InvalidInput,
        &format!("biprime sign {QUORUM} --digest 00ff --out x"),
        &["32 bytes"],
    );

    scratch.ok(&format!("rm -r keys; biprime keygen --local {SMALL} --refuse-digests --out keys; head -c 600000 /dev/zero > large"));
    scratch.refused_as(
        BareDigest,
        &format!("biprime sign {QUORUM} {digest} --out x"),
        &["refuses bare digests"],
    );
    scratch.refused_as(
        WrongKey,
        "biprime approve job.request --share keys/party-1.share --out x --yes",
        &["another key"],
    );
    scratch.ok(&format!("biprime sign {ASK} --in large"));
    scratch.refused_as(
        BareDigest,
        "biprime approve job.request --share keys/party-1.share --out x --yes",
        &["--in"],
    );
    scratch.refused_as(
        WrongRequest,
        "biprime approve job.request --share keys/party-1.share --out x --yes --in message",
        &["not the file"],
    );
    approve(&scratch, "--in large");
    scratch.ok(&format!("{COMBINE} 1.partial 2.partial; openssl dgst -sha256 -verify keys/public.pem -signature result large"));
}

#[test]
fn tokens_verify_and_holders_see_their_claims_even_in_disguise() {
    let scratch = Scratch::with_key();
    scratch.write(
        "claims",
        "\u{feff}{ \"sub\": \"a \\\" b\\u001b\",\r\n \"n\": 123456789012345678901234567890 }",
    );
    let claims = r#"{"sub":"a \" b\u001b","n":123456789012345678901234567890}"#;
    let jwk: Value =
        serde_json::from_str(&scratch.ok("biprime public --key keys/key.json --format jwks"))
            .unwrap();
    let jwk = &jwk["keys"][0];
    let thumbprint = to_url(&openssl::sha::sha256(
        format!(r#"{{"e":{},"kty":"RSA","n":{}}}"#, jwk["e"], jwk["n"]).as_bytes(),
    ));
    assert_eq!(
        (from_url(jwk["n"].as_str().unwrap()).len(), &jwk["kid"]),
        (256, &thumbprint.clone().into())
    );

    for algorithm in ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"] {
        let token =
            scratch.ok(&format!("biprime jwt {QUORUM} --claims claims --alg {algorithm} --out -"));
        let [header, body, signature] = token.trim().split('.').collect::<Vec<_>>()[..] else {
            panic!("{token}")
        };
        let fields: Value = serde_json::from_slice(&from_url(header)).unwrap();
        assert_eq!(
            (&fields["alg"], &fields["kid"], from_url(body)),
            (&algorithm.into(), &jwk["kid"], claims.into())
        );
        scratch.write("input", format!("{header}.{body}"));
        scratch.write("signature", from_url(signature));
        let pss = if algorithm.starts_with('P') {
            "-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest"
        } else {
            ""
        };
        scratch.ok(&format!(
            "openssl dgst -sha{} {pss} -verify keys/public.pem -signature signature input",
            &algorithm[2..]
        ));
    }
    for command in ["jwt --claims claims", "sign --in input"] {
        scratch.ok(&format!("biprime {command} {ASK}"));
        assert!(approve(&scratch, "").contains(claims));
    }
    scratch.refused_as(
        InvalidInput,
        &format!("biprime jwt {QUORUM} --claims message --out x"),
        &["message", "not a JSON object"],
    );
}

#[test]
fn the_public_key_comes_in_every_form() {
    let scratch = Scratch::with_key();
    let public = "biprime public --key keys/key.json --format";
    scratch.ok(&format!(
        "{public} pem | cmp - keys/public.pem
         {public} der | openssl pkey -pubin -inform der | cmp - keys/public.pem
         {public} ssh > key.pub; ssh-keygen -e -m PKCS8 -f key.pub | cmp - keys/public.pem"
    ));
    assert_eq!(scratch.json(&format!("{public} pem"))["key"], scratch.text("keys/public.pem"));
    scratch.refused_as(WrongUsage, &format!("{public} paillier"), &["no paillier form"]);
}

#[test]
fn a_holder_is_not_misled_by_odd_encodings_or_sha1() {
    let scratch = Scratch::with_key();
    let token = b"eyJhbGciOiJSUzI1NiIgfR.eyJhZG1pbiI6dHJ1ZSB9";
    for (bytes, shown) in [
        (&token[..], "\"admin\":true"),
        (&[0x30, 0x85, 0, 0, 0, 1, 0], "WARNING"),
        (&[0x3f, 0x10, 0x82], "WARNING"),
    ] {
        scratch.write("odd", bytes);
        scratch.ok(&format!("biprime sign {ASK} --in odd"));
        assert!(scratch.ok("biprime info job.request").contains(shown));
    }
    scratch.ok(&format!("biprime sign {ASK} --in message --hash sha1 --allow-sha1"));
    scratch.refused_as(
        InvalidInput,
        "biprime approve job.request --share keys/party-1.share --out x --yes",
        &["--allow-sha1"],
    );
}
