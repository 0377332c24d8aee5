//! The short proof of a partial, and the cheater whom only the long one catches.

use biprime::ErrorReason::FalseRecord;
use biprime_math::{Nat, Rng, Seed};
use biprime_session::Party;
use biprime_threshold::{Committee, KeyShare, Kind, PublicKey, SharedKey};
use openssl::bn::{BigNum, BigNumContext};
use openssl::rsa::Rsa;
use serde_json::Value;

use crate::formats::reseal;
use crate::harness::Scratch;
use crate::requests::signed_anew;

/// It divides no Lagrange weight of three parties.
const ORDER: u32 = 7;

fn nat(number: &BigNum) -> Nat {
    Nat::from_be_bytes(&number.to_vec())
}

/// Imports a key with an element of a small order, and gives that element.
fn import_key_with_small_subgroup(scratch: &Scratch) -> Nat {
    let mut context = BigNumContext::new().unwrap();
    let [one, order] = [1, ORDER].map(|number| BigNum::from_u32(number).unwrap());
    let has_subgroup = |key: &Rsa<_>| {
        key.p().unwrap().mod_word(ORDER).unwrap() == 1
            && key.q().unwrap().mod_word(ORDER).unwrap() != 1
    };
    let key = std::iter::repeat_with(|| Rsa::generate(512).unwrap()).find(has_subgroup).unwrap();
    scratch.write("whole.pem", key.private_key_to_pem().unwrap());
    scratch.ok("biprime import --key whole.pem --insecure-size --out keys");
    let cofactor = &(&(key.p().unwrap() - &one) * &(key.q().unwrap() - &one)) / &order;
    let raise = |base| {
        let mut power = BigNum::new().unwrap();
        power.mod_exp(&BigNum::from_u32(base).unwrap(), &cofactor, key.n(), &mut context).unwrap();
        power
    };
    nat(&(2..).map(raise).find(|power| *power != one).unwrap())
}

fn share_of_party_1(scratch: &Scratch) -> (SharedKey, KeyShare) {
    let file: Value = serde_json::from_slice(&scratch.read("keys/party-1.share")).unwrap();
    let number = |hex: &Value| nat(&BigNum::from_hex_str(hex.as_str().unwrap()).unwrap());
    let fields = &file["key"];
    let key = SharedKey {
        public: PublicKey { modulus: number(&fields["modulus"]), exponent: 65_537.into() },
        kind: Kind::Rsa,
        committee: Committee { parties: 3, quorum: 2 },
        check_base: number(&fields["check_base"]),
        check_values: fields["check_values"].as_array().unwrap().iter().map(number).collect(),
    };
    (key, KeyShare { party: Party::at(0), value: number(&file["secret"]) })
}

#[test]
fn a_partials_file_is_small() {
    let scratch = Scratch::with_key();
    scratch.ok("biprime sign --in message --key keys/key.json --request job.request
                biprime approve job.request --share keys/party-1.share --yes");
    assert!(scratch.read("job.1.partial").len() < 3000);
}

#[test]
fn an_error_of_small_order_changes_no_result_and_the_long_proof_names_its_maker() {
    let scratch = Scratch::new();
    let error = import_key_with_small_subgroup(&scratch);
    let (key, share) = share_of_party_1(&scratch);
    scratch.ok(
        "echo text > message; biprime sign --in message --key keys/key.json --request job.request
         for k in 1 2 3; do biprime approve job.request --share keys/party-$k.share --yes; done
         biprime combine job.request job.[23].partial --key keys/key.json --out honest.sig",
    );
    let x = key.public.apply(&Nat::from_be_bytes(&scratch.read("honest.sig")));
    let mut wrong = key.partials(&[&share], &x);
    wrong[0].value = key.ring().product(&wrong[0].value, &error);

    let honest = scratch.text("job.1.partial");
    let id =
        serde_json::from_str::<Value>(&honest).unwrap()["request"].as_str().unwrap().to_owned();
    let forge = |proof: &[u8]| {
        let answer =
            base16ct::lower::encode_string(&[&wrong[0].value.to_be_bytes(64), proof].concat());
        scratch.write(
            "job.1.partial",
            signed_anew(
                &scratch,
                &reseal(&honest, |fields| fields["answer"] = answer.clone().into()),
            ),
        );
    };
    let mut rng = Rng::new(Seed::for_tests(0));
    let inputs = std::slice::from_ref(&x);
    let mut attempts =
        std::iter::repeat_with(|| key.prove_short(&share, inputs, &wrong, id.as_bytes(), &mut rng));
    forge(
        &attempts
            .find(|proof| key.check_short_proof(inputs, &wrong, id.as_bytes(), proof))
            .unwrap(),
    );

    let combine = |partials: &str| {
        format!("biprime combine job.request {partials} --key keys/key.json --out sig")
    };
    assert_eq!(scratch.json(&combine("job.?.partial"))["approved"], serde_json::json!([2, 3]));
    scratch.ok("cmp sig honest.sig");
    let report =
        scratch.run(&combine("job.[12].partial --json")).expect(4, &["--long-proof"]).json();
    assert_eq!(
        (&report["reason"], &report["suspects"]),
        (&FalseRecord.to_string().into(), &serde_json::json!([]))
    );

    // A long proof takes the place of its holder's short one.
    scratch.ok(&format!(
        "biprime approve job.request --share keys/party-1.share --yes --long-proof --out long.partial
         {}; cmp sig honest.sig",
        combine("job.[12].partial long.partial")
    ));
    forge(&key.prove(&share, &x, &wrong[0], id.as_bytes(), &mut rng));
    scratch.run(&combine("job.[12].partial")).expect(4, &["party 1 is wrong"]);
}
