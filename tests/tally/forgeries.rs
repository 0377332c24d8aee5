//! Results that are not those of their entries.

use num_bigint::BigUint;
use openssl::bn::BigNum;
use serde_json::{Value, json};

use super::{KEY, VERIFY, approve, ask, close, vote};
use crate::formats::reseal;

type Change<'a> = &'a dyn Fn(&mut Value);

/// A document as it stands inside another.
fn fields_of(mut whole: Value) -> Value {
    whole
        .as_object_mut()
        .unwrap()
        .retain(|name, _| !["format", "version", "checksum"].contains(&&**name));
    whole
}

#[test]
fn a_false_result_does_not_verify() {
    let scratch = vote();
    scratch.ok(&format!("biprime tally enter vote.tally no --out late; {}", close("entries")));
    scratch.run(&format!("{VERIFY} entries late")).expect(4, &["it leaves out late"]);
    scratch
        .run(&format!("{VERIFY} entries/{{0,1,2}}"))
        .expect(4, &["no entry that counts here has"]);

    let result = scratch.text("result.json");
    let number = |hex: &Value| BigNum::from_hex_str(hex.as_str().unwrap()).unwrap();
    let hex = |number: &BigNum| number.to_hex_str().unwrap().to_lowercase();
    let shift_partial = |fields: &mut Value| {
        let n = number(&fields["key"]["modulus"]);
        let answer = &mut fields["partials"][0]["answer"];
        let (power, proof) = answer.as_str().unwrap().split_at(4 * n.num_bytes() as usize);
        let shifted =
            &(&number(&power.into()) * &(&n + &BigNum::from_u32(1).unwrap())) % &(&n * &n);
        *answer = format!("{:0>1$}{proof}", hex(&shifted), power.len()).into();
    };
    // With three times θ, the counts would be a third.
    let scale_theta = |fields: &mut Value| {
        let key = &mut fields["key"];
        key["theta"] =
            hex(&(&(&number(&key["theta"]) * &BigNum::from_u32(3).unwrap())
                % &number(&key["modulus"])))
            .into();
    };
    let other: Value = serde_json::from_slice(&scratch.read("keys/result.json")).unwrap();
    let changes: [(Change, &str); 14] = [
        (
            &|fields| fields["counts"] = json!({ "no": 3, "yes": 1 }),
            "not those that the holders decrypted",
        ),
        (&|fields| fields["entries"] = 5.into(), "not those that the holders decrypted"),
        (&|fields| fields["tally"] = other["tally"].clone(), "of another tally"),
        (&|fields| fields["codes"].as_array_mut().unwrap().reverse(), "out of order"),
        (&|fields| fields["ciphertext"] = other["ciphertext"].clone(), "not their sum"),
        (&|fields| fields["partials"] = other["partials"].clone(), "party 1 fails"),
        (&|fields| fields["partials"][1] = fields["partials"][0].clone(), "there twice"),
        (&|fields| fields["partials"][1]["party"] = 0.into(), "party 0"),
        (&|fields| drop(fields["partials"].as_array_mut().unwrap().pop()), "no quorum"),
        (&|fields| fields["partials"][1]["epoch"] = 9.into(), "names another key"),
        (&|fields| fields["partials"][1]["signed"]["signature"] = "00".into(), "has not signed it"),
        (
            &|fields| drop(fields["partials"][1].as_object_mut().unwrap().remove("signed")),
            "unsigned",
        ),
        (&shift_partial, "party 1 fails"),
        (&scale_theta, "check values do not fit"),
    ];
    for (change, cause) in changes {
        scratch.write("result.json", reseal(&result, change));
        scratch.run(&format!("{VERIFY} entries")).expect(4, &["result.json", cause]);
    }
    scratch.copy_fixture("use-v1/paillier", "foreign");
    let record = fields_of(serde_json::from_slice(&scratch.read("foreign/key.json")).unwrap());
    scratch.write("result.json", reseal(&result, |fields| fields["key"] = record));
    scratch.run(&format!("{VERIFY} entries")).expect(4, &["under another key"]);
    scratch.write("result.json", result.replace("\"yes\": 3", "\"yes\": 4"));
    scratch.run(&format!("{VERIFY} entries")).expect(4, &["checksum"]);
    // Other programs would read these.
    for (old, new) in [
        ("\"yes\": 3", "\"yes\": 0, \"yes\": 3"),
        ("\"entries\"", "\"winner\": \"no\", \"entries\""),
    ] {
        scratch.write("result.json", result.replacen(old, new, 1));
        scratch.run(&format!("{VERIFY} entries")).expect(4, &["added, respelled or there twice"]);
    }
}

/// With v^k, every v_j^k and kθ, the record is consistent, the proofs hold, and the sum is divided by k.
#[test]
fn not_even_a_quorum_can_make_a_false_result_verify() {
    let scratch = vote();
    let read = |file: &str| serde_json::from_slice::<Value>(&scratch.read(file)).unwrap();
    let number = |hex: &Value| BigUint::parse_bytes(hex.as_str().unwrap().as_bytes(), 16).unwrap();
    let hex = |number: BigUint| Value::from(base16ct::lower::encode_string(&number.to_bytes_be()));
    let n = number(&read("keys/key.json")["modulus"]);
    let sum = |yes: u64, no: u64| BigUint::from(yes + (no << 20));
    let k = sum(3, 1) * sum(0, 4).modinv(&n).unwrap() % &n;
    let scale = |key: &mut Value| {
        let raise = |value: &mut Value| *value = hex(number(value).modpow(&k, &(&n * &n)));
        raise(&mut key["check_base"]);
        key["check_values"].as_array_mut().unwrap().iter_mut().for_each(raise);
        key["theta"] = hex(number(&key["theta"]) * &k % &n);
    };
    scratch.ok(&close("entries"));
    scratch.write("keys/key.json", reseal(&scratch.text("keys/key.json"), scale));
    for file in ["keys/party-1.share", "keys/party-2.share"] {
        scratch.write(file, reseal(&scratch.text(file), |share| scale(&mut share["key"])));
    }
    scratch.ok(&[ask("entries"), approve(1, "entries"), approve(2, "entries")].join("; "));
    let combine = format!("biprime combine job 1.partial 2.partial {KEY} --out x");
    scratch.run(&combine).expect(4, &["decrypts a known number wrongly"]);

    let forged = reseal(&scratch.text("result.json"), |result| {
        result["counts"] = json!({ "no": 4, "yes": 0 });
        scale(&mut result["key"]);
        result["partials"] = json!(["1.partial", "2.partial"].map(|file| fields_of(read(file))));
    });
    scratch.write("result.json", forged);
    scratch.run(&format!("{VERIFY} entries")).expect(4, &["decrypts a known number wrongly"]);
}
