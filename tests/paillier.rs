//! Paillier, against python-paillier.

use crate::formats::reseal;
use crate::harness::{QUORUM, SMALL, Scratch, project, skipped};
use crate::requests::approve;

const KEY: &str = "--key keys/key.json";

fn decrypt(scratch: &Scratch, file: &str) -> String {
    scratch.ok(&format!("biprime paillier decrypt {QUORUM} --in {file} --out -")).trim().into()
}

#[test]
fn numbers_add_and_scale_exactly_and_overflow_is_refused() {
    for options in
        ["", "--security passive", "--security passive --protocol shamir --test boneh-franklin"]
    {
        let scratch = Scratch::new();
        scratch.ok(&format!("biprime keygen --local {SMALL} --usage paillier {options} --out keys; biprime info keys/party-2.share"));
        for (a, b, factor, expected) in [
            ("40", "2", "1", "42"),
            ("-7", "7", "3", "0"),
            ("0.1", "0.2", "-1", "-0.3"),
            ("123456789012345678901234567890", "-0.25", "0.5", "61728394506172839450617283944.875"),
        ] {
            scratch.ok(&format!(
                "biprime paillier encrypt {KEY} {a} --out a; biprime paillier encrypt {KEY} {b} --out b
                 biprime paillier add {KEY} a b --out c; biprime paillier scale {KEY} c {factor} --out d"
            ));
            assert_eq!(decrypt(&scratch, "d"), expected);
        }
        scratch
            .refused(&format!("biprime paillier encrypt {KEY} {}", "9".repeat(309)), &["overflow"]);
        scratch.refused(&format!("biprime paillier encrypt {KEY} 1,5"), &["like -12.5"]);
        scratch.refused(
            &format!("biprime sign {QUORUM} --in message --out x"),
            &["the usage paillier"],
        );

        // Aligned with a whole number, this one would leave it no room.
        scratch.ok(&format!(
            "biprime paillier encrypt {KEY} 1 --out a; sed -E 's/(\"e\": ?)-?[0-9]+/\\1-200/' a > b"
        ));
        scratch.refused(&format!("biprime paillier add {KEY} a b --out c"), &["far apart"]);

        // Twice a quarter of the modulus lies in the middle third.
        let modulus =
            openssl::rsa::Rsa::public_key_from_pem(&scratch.read("keys/public.pem")).unwrap();
        let quarter = modulus.n() >> 2;
        scratch.ok(&format!("biprime paillier encrypt {KEY} {quarter} --out a; biprime paillier add {KEY} a a --out c"));
        scratch
            .run(&format!("biprime paillier decrypt {QUORUM} --in c --out -"))
            .expect(1, &["overflowed"]);
    }
}

/// Multiplying a partial by a power of N + 1 would shift the number, and only the proof shows it.
#[test]
fn a_shifted_partial_is_caught_by_its_proof() {
    let scratch = Scratch::new();
    scratch.ok(&format!(
        "biprime keygen --local {SMALL} --usage paillier --out keys; biprime paillier encrypt {KEY} 5 --out c
         biprime paillier decrypt {KEY} --in c --request job.request"
    ));
    approve(&scratch, "");
    let partial: serde_json::Value = serde_json::from_slice(&scratch.read("1.partial")).unwrap();
    scratch
        .write("sealed", base16ct::lower::decode_vec(partial["answer"].as_str().unwrap()).unwrap());
    scratch.ok("age -d -i job.request.key -o answer sealed");
    let mut answer = scratch.read("answer");
    let rsa = openssl::rsa::Rsa::public_key_from_pem(&scratch.read("keys/public.pem")).unwrap();
    let power = openssl::bn::BigNum::from_slice(&answer[..256]).unwrap();
    let shifted = &(&power + &(&power * rsa.n())) % &(rsa.n() * rsa.n());
    answer[..256].copy_from_slice(&shifted.to_vec_padded(256).unwrap());
    scratch.write("answer", answer);
    scratch.ok("age -r $(age-keygen -y job.request.key) answer > sealed");
    let sealed = base16ct::lower::encode_string(&scratch.read("sealed"));
    scratch.write(
        "1.partial",
        reseal(&scratch.text("1.partial"), |fields| fields["answer"] = sealed.into()),
    );

    let combine = format!("biprime combine job.request {KEY} --out - 1.partial 2.partial");
    scratch.run(&combine).expect(4, &["party 1"]);
    assert_eq!(scratch.ok(&format!("{combine} 3.partial")), "5\n");
}

#[test]
fn a_ciphertext_of_another_key_is_refused_and_a_doubtful_one_is_warned_of() {
    let scratch = Scratch::new();
    scratch.copy_fixture("use-v1/paillier", "keys");
    scratch.ok(&format!(
        "biprime keygen --local --bits 512 --insecure-size --usage paillier --out other
         biprime paillier encrypt --key other/public.json 1 --out foreign; biprime paillier encrypt {KEY} 1 --out own"
    ));
    let holders = "--share keys/party-1.share --share keys/party-2.share";
    for command in [
        format!("add {KEY} own foreign"),
        format!("scale {KEY} foreign 2"),
        format!("decrypt {holders} --in foreign"),
    ] {
        let command = format!("biprime paillier {command} --out sum");
        scratch.refused_as(
            biprime::ErrorReason::WrongKey,
            &command,
            &["foreign: this is a ciphertext of another key"],
        );
    }
    let warnings = ["biprime tally", "own is the same as own", "number.json names no key"];
    scratch
        .run(&format!("biprime paillier add {KEY} own own keys/number.json"))
        .expect(0, &warnings);
}

#[test]
fn keys_and_ciphertexts_go_both_ways_with_python_paillier() {
    let pheutil = project().join("target/python/bin/pheutil");
    if !pheutil.exists() {
        return skipped("python-paillier, which ./check installs");
    }
    let scratch = Scratch::new();
    let pheutil = format!("'{}'", pheutil.display());
    let size = crate::harness::quick_or_full(SMALL, "--bits 2048");
    scratch.ok(&format!(
        "biprime keygen --local {size} --usage paillier --out keys; biprime export-private {QUORUM} --out private.json
         biprime public {KEY} --format paillier | cmp - keys/public.json
         {pheutil} encrypt --output theirs keys/public.json -- -0.1; biprime paillier encrypt {KEY} -1234.5 --out ours
         {pheutil} addenc --output sum keys/public.json ours theirs"
    ));
    assert_eq!([decrypt(&scratch, "theirs"), decrypt(&scratch, "sum")], ["-0.1", "-1234.6"]);
    assert_eq!(scratch.ok(&format!("{pheutil} decrypt private.json ours")).trim(), "-1234.5");

    scratch.ok(&format!(
        "rm -r keys; {pheutil} genpkey --keysize 1024 foreign.json; {pheutil} extract foreign.json public.json
         biprime import --key foreign.json --usage paillier --insecure-size --out old
         biprime refresh --local --share old/party-1.share --share old/party-2.share --out keys
         biprime paillier encrypt --key public.json 17 --out ours"
    ));
    assert_eq!(
        [
            scratch.ok(&format!("{pheutil} decrypt foreign.json ours")).trim(),
            &decrypt(&scratch, "ours")
        ],
        ["17", "17"]
    );

    scratch.ok("openssl genrsa -out rsa.pem 1024");
    let import = "biprime import --insecure-size --out unused --key";
    scratch.refused(&format!("{import} foreign.json"), &["a Paillier key", "--usage paillier"]);
    scratch
        .refused(&format!("{import} rsa.pem --usage paillier"), &["an RSA key", "--usage decrypt"]);
}
