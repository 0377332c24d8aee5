//! The published vectors of PKCS #1 and RFC 7520, byte for byte, through imported keys.

use std::collections::HashMap;

use biprime::{Hash, KeyOptions, Oaep, Padding, Quorum, Request, SignatureScheme, Usage};
use openssl::base64::{decode_block, encode_block};
use serde_json::{Value, json};

use crate::harness::{Scratch, project, skipped};

fn data(name: &str) -> Option<String> {
    let bytes = std::fs::read(project().join("../shared/data").join(name));
    bytes
        .inspect_err(|_| {
            skipped(&format!("the vectors of {name}, which are not in ../shared/data"))
        })
        .ok()
        .map(|b| String::from_utf8_lossy(&b).into())
}

pub fn to_url(bytes: &[u8]) -> String {
    encode_block(bytes).replace('+', "-").replace('/', "_").replace('=', "")
}

pub fn from_url(text: &str) -> Vec<u8> {
    decode_block(
        &(text.replace('-', "+").replace('_', "/") + &"=".repeat(text.len().wrapping_neg() % 4)),
    )
    .unwrap()
}

fn import(jwk: &Value, usage: Usage) -> Quorum {
    let scratch = Scratch::new();
    scratch.write("key", jwk.to_string());
    let options = KeyOptions::default().usage(usage).insecure_size(true);
    Quorum::from_shares(
        biprime::import(scratch.path("key"), &Default::default(), 2, &options).unwrap().shares,
    )
    .unwrap()
}

/// Calls `check` with the latest value under each heading, whenever one under `last` is complete.
fn each_example(
    name: &str,
    last: &str,
    usage: Usage,
    check: impl Fn(&Quorum, &HashMap<String, Vec<u8>>),
) -> Option<usize> {
    let text = data(name)?;
    let mut values = HashMap::new();
    let mut count = 0;
    let mut key: Option<(Value, Quorum)> = None;
    for section in text.split("\n# ") {
        let (heading, body) = section.split_once('\n').unwrap_or((section, ""));
        let heading = heading.trim().trim_end_matches(':');
        let bytes: Vec<u8> =
            body.split_whitespace().map_while(|pair| u8::from_str_radix(pair, 16).ok()).collect();
        values.insert(heading.to_owned(), bytes);
        if heading == last {
            let number =
                |names: [&str; 2]| to_url(names.iter().find_map(|name| values.get(*name)).unwrap());
            let jwk = json!({
                "kty": "RSA",
                "n": number(["RSA modulus n", "Modulus"]),
                "e": number(["RSA public exponent e", "Public exponent"]),
                "d": number(["RSA private exponent d", "Exponent"]),
            });
            if key.as_ref().is_none_or(|(known, _)| *known != jwk) {
                key = Some((jwk.clone(), import(&jwk, usage)));
            }
            check(&key.as_ref().unwrap().1, &values);
            count += 1;
        }
    }
    Some(count)
}

#[test]
fn pkcs1_signatures_and_decryptions_match() {
    let signs = |quorum: &Quorum, values: &HashMap<String, Vec<u8>>| {
        let scheme = values.get("Salt").map_or(Hash::Sha1.into(), |salt| {
            SignatureScheme::new(Padding::Pss, Hash::Sha1).salt(salt)
        });
        let message = &values["Message to be signed"][..];
        let signature = &values["Signature"];
        assert_eq!(quorum.sign(scheme.clone(), message).unwrap(), *signature);
        quorum.record().public_key().verify(scheme, message, signature).unwrap();
    };
    let decrypts = |quorum: &Quorum, values: &HashMap<String, Vec<u8>>| {
        let request =
            Request::decrypt(quorum.record(), &Oaep::new(Hash::Sha1), &values["Encryption"])
                .unwrap();
        assert_eq!(*quorum.perform(&request).unwrap().bytes, values["Message to be encrypted"]);
    };
    for (count, expected) in [
        (each_example("pkcs1/pkcs1v15sign-vectors.txt", "Signature", Usage::Sign, signs), 300),
        (each_example("pkcs1/pss-vect.txt", "Signature", Usage::Sign, signs), 60),
        (each_example("pkcs1/oaep-vect.txt", "Encryption", Usage::Decrypt, decrypts), 60),
    ] {
        assert!(count.is_none_or(|count| count == expected), "{count:?}");
    }
}

#[test]
fn rfc_7520_examples_match() {
    let example = |name: &str| {
        data(&format!("rfc7520/{name}.json"))
            .map(|text| serde_json::from_str::<Value>(&text).unwrap())
    };
    let bytes = |value: &Value| from_url(value.as_str().unwrap());
    for (name, padding, hash) in [
        ("4_1.rsa_v15_signature", Padding::Pkcs1, Hash::Sha256),
        ("4_2.rsa-pss_signature", Padding::Pss, Hash::Sha384),
    ] {
        let Some(example) = example(name) else { return };
        let quorum = import(&example["input"]["key"], Usage::Sign);
        let signature = bytes(&example["signing"]["sig"]);
        let mut scheme = SignatureScheme::new(padding, hash);
        if padding == Padding::Pss {
            // The example does not print its salt, but its signature holds it.
            let rsa =
                openssl::rsa::Rsa::public_key_from_der(&quorum.record().public_key().to_der())
                    .unwrap();
            let mut padded = vec![0; 256];
            rsa.public_decrypt(&signature, &mut padded, openssl::rsa::Padding::NONE).unwrap();
            scheme = scheme.salt(
                &biprime_threshold::pss::salt(biprime_threshold::Hash::Sha384, &padded, 2048)
                    .unwrap(),
            );
        }
        assert_eq!(
            quorum
                .sign(scheme, example["signing"]["sig-input"].as_str().unwrap().as_bytes())
                .unwrap(),
            signature
        );
        let jwk: Value = serde_json::from_slice(
            &quorum.record().export_public(biprime::KeyFormat::Jwk).unwrap(),
        )
        .unwrap();
        assert_eq!(
            [&jwk["n"], &jwk["e"]],
            [&example["input"]["key"]["n"], &example["input"]["key"]["e"]]
        );
    }
    let Some(example) = example("5_2.key_encryption_using_rsa-oaep_with_aes-gcm") else { return };
    let quorum = import(&example["input"]["key"], Usage::Decrypt);
    let request = Request::decrypt(
        quorum.record(),
        &Oaep::new(Hash::Sha1),
        &bytes(&example["encrypting_key"]["encrypted_key"]),
    );
    assert_eq!(
        *quorum.perform(&request.unwrap()).unwrap().bytes,
        bytes(&example["generated"]["cek"])
    );
}
