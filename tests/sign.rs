use biprime::ErrorReason::{Unsupported, WrongKindOfFile};

use crate::harness::{QUORUM, Scratch};

#[test]
fn signatures_are_those_of_openssl_byte_for_byte() {
    let scratch = Scratch::with_key();
    scratch
        .run(&format!("biprime export-private {QUORUM} --out private.pem"))
        .expect(0, &["not encrypted"]);
    scratch.ok("openssl pkey -in private.pem -check -pubout -out from-private.pem");
    assert!(scratch.text("from-private.pem").ends_with(&scratch.text("keys/public.pem")));
    assert_eq!(scratch.ok("find private.pem -perm 600"), "private.pem\n");

    scratch.write("empty", "");
    scratch.write("large", vec![7; 3_000_001]);
    for (hash, file) in [
        ("sha1", "message"),
        ("sha224", "empty"),
        ("sha256", "large"),
        ("sha384", "message"),
        ("sha512", "large"),
    ] {
        let options = format!("--hash {hash} --allow-sha1 --padding pkcs1 --in {file}");
        scratch.ok(&format!(
            "biprime sign {QUORUM} {options} --out ours.sig
             openssl dgst -{hash} -sign private.pem -out theirs.sig {file}
             cmp ours.sig theirs.sig
             biprime verify --key keys/public.pem {options} --signature theirs.sig"
        ));
    }
}

#[test]
fn a_signature_with_a_leading_zero_keeps_its_length() {
    let scratch = Scratch::with_key();
    scratch.write("message", "347");
    scratch.sign_and_verify(QUORUM, "keys/public.pem");
    let signature = scratch.read("message.sig");
    assert_eq!((signature[0], signature.len()), (0, 256));
}

#[test]
fn streams_pipes_and_spare_shares_work() {
    let scratch = Scratch::with_key();
    scratch.ok(&format!(
        "biprime sign {QUORUM} --share keys/party-2.share --in - --out - < message > piped.sig
         biprime verify --key keys/key.json --in message --signature - < piped.sig
         mkfifo fifo
         biprime sign --share - --share <(cat keys/party-2.share) --in message --out fifo < keys/party-3.share &
         cat fifo > fifo.sig
         cmp piped.sig fifo.sig"
    ));
}

#[test]
fn verify_says_no_with_status_1() {
    let scratch = Scratch::with_key();
    scratch.sign_and_verify(QUORUM, "keys/public.pem");
    let good = scratch.read("message.sig");
    let verify = "biprime verify --key keys/public.pem --signature message.sig --json --in";
    assert_eq!(scratch.run(&format!("{verify} message")).expect(0, &[]).json()["valid"], true);
    assert_eq!(
        scratch.run(&format!("{verify} keys/key.json")).expect(1, &[]).json()["valid"],
        false
    );
    scratch.run(&format!("{verify} message --hash sha384")).expect(1, &[]);
    for bad in [&good[1..], &[&[0], &good[..]].concat(), &[0xff; 256], &[0; 256], &[]] {
        scratch.write("message.sig", bad);
        scratch.run(&format!("{verify} message")).expect(1, &[]);
    }
}

#[test]
fn verify_reads_foreign_keys_in_every_usual_form() {
    let scratch = Scratch::new();
    scratch.ok(
        "openssl genpkey -algorithm rsa -pkeyopt rsa_keygen_bits:1031 -pkeyopt rsa_keygen_pubexp:3 -out private.pem
         openssl dgst -sha256 -sign private.pem -out message.sig message
         openssl rsa -in private.pem -pubout -out spki.pem
         openssl rsa -in private.pem -pubout -outform der -out spki.der
         openssl rsa -in private.pem -RSAPublicKey_out -out pkcs1.pem
         openssl rsa -in private.pem -RSAPublicKey_out -outform der -out pkcs1.der
         openssl rsa -pubin -in spki.pem -text -out explained.pem
         for key in spki.* pkcs1.* explained.pem; do biprime verify --key $key --in message --signature message.sig; done
         openssl genpkey -algorithm ed25519 | openssl pkey -pubout -out other.pem",
    );
    let verify = "biprime verify --in message --signature message.sig --key";
    scratch.refused_as(
        WrongKindOfFile,
        &format!("{verify} private.pem"),
        &["private.pem", "PRIVATE KEY, not a PUBLIC KEY"],
    );
    scratch.refused_as(
        Unsupported,
        &format!("{verify} other.pem"),
        &["other.pem", "not a plain RSA key"],
    );
}

/// s + N has the same power as s, so only its size tells.
#[test]
fn a_signature_plus_the_modulus_is_refused() {
    let scratch = Scratch::with_key();
    let key = openssl::rsa::Rsa::public_key_from_pem(&scratch.read("keys/public.pem")).unwrap();
    let with_room = (0..).find_map(|number: u32| {
        scratch.write("message", number.to_string());
        scratch.sign_and_verify(QUORUM, "keys/public.pem");
        let signature = openssl::bn::BigNum::from_slice(&scratch.read("message.sig")).unwrap();
        (&signature + key.n()).to_vec_padded(256).ok()
    });
    let verify = "biprime verify --key keys/public.pem --in message --signature message.sig";
    scratch.ok(verify);
    scratch.write("message.sig", with_room.unwrap());
    assert!(scratch.run(verify).expect(1, &[]).stdout.contains("bad signature"));
}
