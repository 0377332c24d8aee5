//! Importing the keys that OpenSSL, keytool and ssh-keygen write.

use biprime::ErrorReason::{Unsupported, WouldOverwrite};
use openssl::rsa::Rsa;
use serde_json::{Value, json};

use crate::harness::{QUORUM, Scratch, skipped};
use crate::vectors::to_url;

const IMPORT: &str = "rm -rf keys; biprime import --insecure-size --no-encrypt --out keys --key";
const EXPORT: &str = "openssl pkcs12 -export -inkey key.pem -in cert.pem";

/// Has a small `key.pem`, its `public.pem` and `cert.pem`, and the `passphrase` "opening".
fn with_whole_key() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .ok("openssl req -x509 -newkey rsa:1024 -nodes -subj /CN=a -keyout key.pem -out cert.pem
         openssl pkey -in key.pem -pubout -out public.pem; echo opening > passphrase");
    scratch
}

#[track_caller]
fn imports(scratch: &Scratch, file: &str) {
    assert_eq!(scratch.json(&format!("{IMPORT} {file}"))["imported"], true);
    scratch.sign_and_verify(QUORUM, "public.pem");
}

/// `file` opens with its passphrase, and says so when that is missing or wrong.
#[track_caller]
fn imports_by_passphrase(scratch: &Scratch, file: &str) {
    imports(scratch, &format!("{file} --passphrase-file passphrase"));
    scratch.refused(&format!("{IMPORT} {file}"), &[file, "give its passphrase"]);
    let wrong = format!("{IMPORT} {file} --passphrase-file message");
    scratch.refused(&wrong, &[file, "the passphrase is wrong"]);
}

/// Each file is refused for its cause, though the passphrase is right.
#[track_caller]
fn refuses(scratch: &Scratch, causes: &[(&str, &str)]) {
    for (file, cause) in causes {
        scratch.refused(&format!("{IMPORT} {file} --passphrase-file passphrase"), &[file, cause]);
        assert!(scratch.list("keys").is_empty());
    }
}

#[test]
fn keys_are_imported_in_every_usual_form() {
    let scratch = with_whole_key();
    scratch.ok(
        "openssl rsa -in key.pem -traditional -out pkcs1.pem; openssl rsa -in key.pem -traditional -outform der -out pkcs1.der
         openssl pkcs8 -topk8 -in key.pem -nocrypt -outform der -out pkcs8.der; cat cert.pem key.pem > both.pem
         openssl pkcs8 -topk8 -in key.pem -passout pass:opening -out locked.pem
         openssl pkcs8 -topk8 -in key.pem -passout pass:opening -v2 des3 -v2prf hmacWithSHA1 -outform der -out locked.der",
    );
    for file in ["key.pem", "pkcs8.der", "pkcs1.pem", "pkcs1.der", "both.pem"] {
        imports(&scratch, file);
    }
    for file in ["locked.pem", "locked.der"] {
        imports_by_passphrase(&scratch, file);
    }
    imports(&scratch, "- < key.pem");
    assert!(scratch.ok("biprime info keys/key.json").contains("once was whole"));
    scratch.ok(&format!("biprime export-private {QUORUM} --out - | openssl pkey -check -noout"));
}

#[test]
fn a_key_must_suit_its_parties_and_be_long_enough() {
    let scratch = with_whole_key();
    scratch
        .ok("openssl genrsa -3 -out three.pem 2048; openssl genrsa -primes 3 -out many.pem 2048");
    for (file, cause) in [("three.pem", "prime factor"), ("key.pem", "--insecure-size")] {
        scratch.refused(&format!("biprime import --key {file} --out x"), &[file, cause]);
    }
    for name in ["three", "many"] {
        scratch.ok(&format!("biprime import --key {name}.pem --parties 2 --out {name}"));
        scratch.sign_and_verify(
            &format!("--share {name}/party-1.share --share {name}/party-2.share"),
            &format!("{name}/public.pem"),
        );
    }
    scratch.refused_as(
        Unsupported,
        "biprime export-private --share many/party-1.share --share many/party-2.share --out x",
        &["two primes"],
    );
}

#[test]
fn pkcs12_from_openssl_is_imported() {
    let scratch = with_whole_key();
    for (file, options) in [
        ("modern.p12", ""),
        ("legacy.p12", "-legacy"),
        ("no-mac.p12", "-nomac"),
        ("no-certificate.p12", "-nocerts"),
        ("sha512.p12", "-macalg sha512 -keypbe aes-128-cbc"),
        ("plain-key.p12", "-keypbe NONE -certpbe NONE"),
    ] {
        scratch.ok(&format!("{EXPORT} {options} -passout pass:opening -out {file}"));
        imports_by_passphrase(&scratch, file);
    }
    for options in ["", "-legacy", "-nomac", "-nomac -keypbe NONE -certpbe NONE"] {
        scratch.ok(&format!("{EXPORT} {options} -passout pass: -out empty.p12"));
        imports(&scratch, "empty.p12");
    }
    for options in ["", "-legacy"] {
        scratch.ok(&format!(
            "echo sésame > accents; {EXPORT} {options} -passout file:accents -out accents.p12"
        ));
        imports(&scratch, "accents.p12 --passphrase-file accents");
    }
}

#[test]
fn pkcs12_from_keytool_is_imported() {
    let scratch = Scratch::new();
    if scratch.run("which keytool").status != Some(0) {
        return skipped("importing from keytool, which is not installed");
    }
    let generate = "keytool -genkeypair -keyalg RSA -keysize 1024 -dname CN=a -storepass opening -keypass opening";
    scratch.ok(&format!(
        "echo opening > passphrase; {generate} -alias one -storetype pkcs12 -keystore one.p12
         openssl pkcs12 -in one.p12 -passin pass:opening -nokeys | openssl x509 -pubkey -noout > public.pem
         cp one.p12 two.p12; {generate} -alias two -keystore two.p12
         {generate} -alias one -storetype jks -keystore old.jks"
    ));
    imports_by_passphrase(&scratch, "one.p12");
    refuses(&scratch, &[("two.p12", "2 private keys"), ("old.jks", "keytool -importkeystore")]);
}

#[test]
fn openssh_keys_are_imported() {
    let scratch = Scratch::new();
    scratch.ok(
        "ssh-keygen -q -t rsa -b 2048 -N '' -f id; ssh-keygen -e -m PKCS8 -f id.pub > public.pem
         echo opening > passphrase; sed 's/$/\\r/' id > windows",
    );
    for file in ["id", "windows"] {
        imports(&scratch, file);
    }
    for cipher in ["aes256-ctr", "aes256-gcm@openssh.com", "chacha20-poly1305@openssh.com"] {
        scratch
            .ok(&format!("cp id locked; ssh-keygen -q -p -a 1 -Z {cipher} -N opening -f locked"));
        imports_by_passphrase(&scratch, "locked");
    }
    scratch.ok("ssh-keygen -q -t ed25519 -a 1 -N unknown -f ed; ssh-keygen -q -t ecdsa -N '' -f ec
         head -9 id > cut; sed 5d id > holed");
    refuses(
        &scratch,
        &[
            ("ed", "type is ssh-ed25519"),
            ("ec", "type is ecdsa-sha2-nistp256"),
            ("id.pub", "only a public key"),
            ("cut", "cut short"),
            ("holed", "damaged"),
        ],
    );
}

#[test]
fn an_unsupported_cipher_is_not_called_a_wrong_passphrase() {
    let scratch = with_whole_key();
    let providers = "-provider legacy -provider default";
    let lock = format!("openssl pkcs8 -topk8 {providers} -in key.pem -passout pass:opening");
    scratch.ok(&format!(
        "{lock} -v1 PBE-MD5-DES -out md5.pem; {lock} -v1 PBE-SHA1-RC4-128 -outform der -out rc4.der
         {lock} -v2 camellia-128-cbc -out camellia.pem
         openssl rsa -in key.pem -traditional -aes128 -passout pass:opening -out old.pem
         {EXPORT} -legacy -keypbe PBE-MD5-DES -passout pass:opening -out md5.p12
         {EXPORT} -macalg md5 -passout pass:opening -out mac.p12
         {EXPORT} -iter 1000001 -nomac -certpbe NONE -passout pass:opening -out slow.p12"
    ));
    refuses(
        &scratch,
        &[
            ("md5.pem", "PBE-MD5-DES, which is not supported"),
            ("rc4.der", "PBE-SHA1-RC4-128, which is not supported"),
            ("camellia.pem", "CAMELLIA-128-CBC, which is not supported"),
            ("old.pem", "OpenSSL's old encryption"),
            ("md5.p12", "PBE-MD5-DES, which is not supported"),
            ("mac.p12", "MD5, which is not supported"),
            ("slow.p12", "over a million iterations"),
        ],
    );
    // The conversion that each message advises must work.
    for file in ["md5.pem", "old.pem", "md5.p12", "mac.p12"] {
        let refusal = scratch.run(&format!("{IMPORT} {file}")).stderr;
        let advice = refusal.split('`').nth(1).unwrap();
        scratch.ok(&format!(
            "{advice} -in {file} -passin pass:opening -passout pass:opening -out new"
        ));
        imports(&scratch, "new --passphrase-file passphrase");
    }
}

#[test]
fn what_is_no_rsa_private_key_is_named() {
    let scratch = with_whole_key();
    scratch.ok(&format!(
        "openssl ecparam -name prime256v1 -genkey -out sec1.pem; openssl pkey -in sec1.pem -out ec.pem
         openssl pkcs8 -topk8 -in ec.pem -passout pass:opening -out locked-ec.pem
         openssl pkcs12 -export -nocerts -inkey ec.pem -passout pass:opening -out ec.p12
         openssl genpkey -algorithm ed25519 -out ed.pem
         openssl genpkey -algorithm rsa-pss -pkeyopt rsa_keygen_bits:1024 -out pss.pem
         openssl pkey -in key.pem -pubout -outform der -out public.der; openssl x509 -in cert.pem -outform der -out cert.der
         {EXPORT} -nokeys -passout pass:opening -out certs.p12; {EXPORT} -passout pass:opening -out whole.p12
         openssl pkey -in key.pem -outform der -out key.der
         head -c 300 key.der > cut.der; head -c 900 whole.p12 > cut.p12; head -5 key.pem > cut.pem; : > nothing"
    ));
    refuses(
        &scratch,
        &[
            ("sec1.pem", "type is EC"),
            ("ec.pem", "type is EC"),
            ("locked-ec.pem", "type is EC"),
            ("ec.p12", "type is EC"),
            ("ed.pem", "type is Ed25519"),
            ("pss.pem", "RSA-PSS"),
            ("public.pem", "PUBLIC KEY, not a PRIVATE KEY"),
            ("public.der", "only a public key"),
            ("cert.pem", "CERTIFICATE"),
            ("cert.der", "certificate"),
            ("certs.p12", "holds no private key"),
            ("cut.der", "cut short"),
            ("cut.p12", "cut short"),
            ("cut.pem", "cut short"),
            ("nothing", "empty"),
            ("message", "not a private key"),
        ],
    );
}

#[test]
fn a_jwk_decides_its_usage() {
    let scratch = Scratch::new();
    let key = Rsa::generate(1024).unwrap();
    let import = |mut members: Value, options: &str| {
        members["kty"] = "RSA".into();
        for (name, number) in [("n", key.n()), ("e", key.e()), ("d", key.d())] {
            members[name] = to_url(&number.to_vec()).into();
        }
        scratch.write("key.jwk", members.to_string());
        scratch.run(&format!("{IMPORT} key.jwk {options} --json"))
    };
    for (members, options, usage) in [
        (json!({}), "", "sign"),
        (json!({}), "--usage decrypt", "decrypt"),
        (json!({ "use": "sig" }), "", "sign"),
        (json!({ "use": "enc" }), "--usage decrypt", "decrypt"),
        (json!({ "use": "tls" }), "--usage decrypt", "decrypt"),
        (json!({ "key_ops": ["unwrapKey"] }), "", "decrypt"),
        (json!({ "alg": "RSA-OAEP" }), "", "decrypt"),
        (json!({ "use": "enc" }), "", "decrypt"),
    ] {
        assert_eq!(import(members, options).expect(0, &[]).json()["usage"], usage);
    }
    scratch.write("public.pem", key.public_key_to_pem().unwrap());
    let opened = scratch.ok(&format!(
        "openssl pkeyutl -encrypt -pubin -inkey public.pem -in message -out secret -pkeyopt rsa_padding_mode:oaep -pkeyopt rsa_oaep_md:sha256
         biprime decrypt {QUORUM} --in secret --out -"
    ));
    assert_eq!(opened, "a message\n");

    for (members, options, cause) in [
        (json!({ "use": "enc" }), "--usage sign", "the usage sign contradicts"),
        (json!({ "use": "sig" }), "--usage decrypt", "the usage decrypt contradicts"),
        (json!({ "key_ops": ["sign"] }), "--usage decrypt", "the usage decrypt contradicts"),
        (json!({ "alg": "PS256" }), "--usage decrypt", "the usage decrypt contradicts"),
        (json!({ "use": "enc", "alg": "RS256" }), "", "contradicts itself"),
        (json!({ "use": "tls" }), "", "neither sig nor enc"),
    ] {
        import(members, options).expect(2, &["key.jwk", cause]);
    }
}

#[test]
fn no_result_replaces_a_key_that_could_be_imported() {
    let scratch = with_whole_key();
    scratch.ok(&format!(
        "{IMPORT} key.pem; {EXPORT} -passout pass:opening -out archive
         openssl pkey -in key.pem -outform der -out plain
         openssl pkcs8 -topk8 -in key.pem -passout pass:opening -outform der -out locked
         openssl x509 -in cert.pem -outform der -out certificate"
    ));
    let sign = format!("biprime sign {QUORUM} --in message --out");
    for file in ["archive", "plain", "locked"] {
        scratch.refused_as(
            WouldOverwrite,
            &format!("{sign} {file}"),
            &[file, "is not overwritten"],
        );
    }
    scratch.ok(&format!("{sign} certificate"));
}
