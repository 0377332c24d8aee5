//! OpenPGP, with GnuPG and Sequoia as the judges.

use biprime::ErrorReason::{
    Ambiguous, Expired, InvalidInput, Locked, WouldOverwrite, WrongKey, WrongKindOfFile,
    WrongPassphrase,
};

use crate::harness::{QUORUM, Scratch};
use crate::inbox::willing_holders;
use crate::servers::Servers;

/// With a home of its own. It starts no agent, unless it is asked for a secret key.
const GPG: &str = "mkdir -pm 700 home; export GNUPGHOME=$PWD/home; trap 'gpgconf --kill all' EXIT;";
const USERS: &str = "--uid 'Release <release@example.org>' --uid 'Zoë <zoe@example.org>'";

/// Has `command` done by files, with its result in `out`.
pub fn by_files(command: &str, out: &str) -> String {
    format!("biprime {command} --key keys/key.json --request job.request\n{}", approved(out))
}

/// Has `job.request` approved and combined, with its result in `out`.
pub fn approved(out: &str) -> String {
    format!(
        "for n in 1 2; do biprime approve job.request --share keys/party-$n.share --yes; done
         biprime combine job.request job.1.partial job.2.partial --key keys/key.json --out {out}"
    )
}

/// Both judges must take `signature` as that of `file` by the key in `key`.
fn verify(scratch: &Scratch, key: &str, signature: &str, file: &str) {
    scratch.ok(&format!(
        "{GPG} gpg --dearmor < {key} > ring; gpgv --keyring ./ring {signature} {file}"
    ));
    if scratch.has("sq", "Sequoia's verdict") {
        let detached = if file.is_empty() { "" } else { "--detached" };
        scratch.ok(&format!("sq verify --signer-cert {key} {detached} {signature} {file}"));
    }
}

/// The fields of the records of this type in GnuPG's listing of `key`.
fn listed(scratch: &Scratch, key: &str, record: &str) -> Vec<Vec<String>> {
    let listing = scratch.ok(&format!("{GPG} gpg --with-colons --show-keys {key}"));
    let records = listing.lines().filter(|line| line.starts_with(record));
    records.map(|line| line.split(':').map(String::from).collect()).collect()
}

#[test]
fn every_way_to_a_quorum_makes_a_key_and_each_form_of_signature() {
    let prepare = "rm -r keys keys.toml; openssl genrsa | biprime import --key - --out keys
        for n in 1 2 3; do cp keys/party-$n.share held-$n/keys.share; done
        biprime client new --group alice.toml --key keys/key.json --identity app.identity --out keys.toml";
    let servers = Servers::new(&[("keys", "--bits 512")], prepare, "--allow app.card");
    let scratch = servers.scratch();
    if !scratch.has("gpg gpgv", "OpenPGP") {
        return;
    }
    let _holders = willing_holders(scratch, "box");
    scratch.write("text", "- a dash\r\n-----BEGIN PGP SIGNATURE-----\nblanks \t\n\nFrom Zoë\n\n");
    scratch.ok("head -c 600000 /dev/urandom > large; seq 100000 > long; : > empty; ssh-keygen -q -t ed25519 -N '' -f user");
    for (number, way) in [QUORUM, "--service keys.toml", "--key keys/key.json --inbox box", ""]
        .into_iter()
        .enumerate()
    {
        let run = |command: &str, out: &str| match way {
            "" => scratch.ok(&by_files(command, out)),
            _ => scratch.ok(&format!("biprime {command} {way} --out {out}")),
        };
        let key = &format!("{number}.asc");
        run(&format!("pgp key {USERS} --days 30"), key);
        assert_eq!(listed(scratch, key, "uid").len(), 2);
        let detached = [
            ("pgp", "empty"),
            ("pgp --hash sha512", "large"),
            ("pgp-binary", "text"),
            ("pgp", "large"),
        ][number];
        run(&format!("sign --format {} --cert {key} --in {}", detached.0, detached.1), "signature");
        verify(scratch, key, "signature", detached.1);
        let text = ["text", "long", "empty", "message"][number];
        run(&format!("sign --format pgp-clear --cert {key} --in {text}"), "clear");
        verify(scratch, key, "clear", "");
        scratch.ok(&format!(
            "gpgv --keyring ./ring --output - clear | diff -B - <(sed 's/\\s*$//' {text})"
        ));

        crate::ssh_and_cms::sign_in_each_format(scratch, run);
    }
}

#[test]
fn a_key_is_extended_and_revoked_under_one_fingerprint() {
    let scratch = Scratch::with_key();
    if !scratch.has("gpg gpgv faketime", "OpenPGP") {
        return;
    }
    let sign = |key: &str| {
        format!("biprime sign {QUORUM} --format pgp --cert {key} --in message --out signature")
    };
    scratch.ok(&format!("faketime -f -9d biprime pgp key {QUORUM} {USERS} --days 2 --out old.asc"));
    assert_eq!(listed(&scratch, "old.asc", "pub")[0][1], "e");
    scratch.refused_as(Expired, &sign("old.asc"), &["old.asc", "expired at", "pgp extend"]);
    scratch.refused_as(
        WouldOverwrite,
        &format!("biprime pgp key {QUORUM} {USERS} --out old.asc"),
        &["holds"],
    );

    let shown =
        scratch.ok(&by_files("pgp extend --cert old.asc --days 100 --uid Third", "new.asc"));
    assert!(
        ["Zoë <zoe", "Third", "key expires"].iter().all(|words| shown.contains(words))
            && !shown.contains("WARNING"),
        "{shown}"
    );
    assert_eq!(listed(&scratch, "new.asc", "fpr"), listed(&scratch, "old.asc", "fpr"));
    let times: Vec<u64> = listed(&scratch, "new.asc", "pub")[0][5..7]
        .iter()
        .map(|time| time.parse().unwrap())
        .collect();
    assert_eq!((times[1] - times[0]) / 86_400, 109);
    assert!(listed(&scratch, "new.asc", "uid").iter().map(|user| &*user[1]).eq(["-"; 3]));
    scratch.ok(&sign("new.asc"));
    verify(&scratch, "new.asc", "signature", "message");

    let shown =
        scratch.ok(&by_files("pgp revoke --cert new.asc --reason compromised", "revoked.asc"));
    assert!(shown.contains("REVOCATION") && shown.contains("KeyCompromised"), "{shown}");
    assert_eq!(listed(&scratch, "revoked.asc", "pub")[0][1], "r");
    scratch.refused_as(Expired, &sign("revoked.asc"), &["is revoked"]);

    // As people save a key.
    scratch.ok(&format!(
        "{GPG} gpg --dearmor < new.asc > binary.gpg; (echo Our key:; sed 's/$/\\r/' new.asc) | iconv -t utf-16 > saved.asc
         cat old.asc new.asc > two.asc; {}; {}", sign("binary.gpg"), sign("saved.asc")
    ));
    scratch.refused_as(Ambiguous, &sign("two.asc"), &["several"]);
    scratch.refused_as(WrongKindOfFile, &sign("keys/public.pem"), &["not an OpenPGP public key"]);
    for (text, words) in
        [(&b"\xff"[..], "UTF-8"), (b"a\rb", "carriage return"), (&[b'x'; 20_000], "line")]
    {
        scratch.write("message", text);
        scratch.refused(
            &sign("new.asc").replace(" pgp ", " pgp-clear "),
            &["message", words, "--format pgp"],
        );
    }
    scratch.refused_as(
        InvalidInput,
        &format!("{} --padding pss", sign("new.asc")),
        &["--format raw"],
    );
}

#[test]
fn a_key_of_gnupg_is_imported_with_its_fingerprint() {
    let scratch = Scratch::new();
    if !scratch.has("gpg gpgv gpg-agent", "OpenPGP") {
        return;
    }
    scratch.ok(&format!(
        "{GPG} echo s2k-count 65536 > home/gpg-agent.conf; echo secret > right; echo other > wrong
         gpg() {{ command gpg -q --batch --pinentry-mode loopback --passphrase secret \"$@\"; }}
         gpg --faked-system-time 20200101T000000 --quick-gen-key 'Old <old@example.org>' rsa2048 sign never
         own=$(gpg --with-colons -K | grep -m1 ^fpr | cut -d: -f10)
         gpg --quick-add-key $own cv25519 encr; gpg -a --export-secret-keys > primary.asc
         gpg --quick-add-key $own rsa2048 sign; gpg --export-secret-keys > both.gpg
         sub=$(gpg --with-colons -K | grep ^fpr | tail -1 | cut -d: -f10)
         gpg --export-secret-subkeys $sub! > subkey.gpg; gpg --export-secret-keys $own! > alone.gpg; gpg -a --export > public.asc"
    ));
    let import = "biprime import --no-encrypt --out keys --key";
    scratch.refused_as(Locked, &format!("{import} primary.asc"), &["--passphrase-file"]);
    scratch.refused_as(
        WrongPassphrase,
        &format!("{import} primary.asc --passphrase-file wrong"),
        &[],
    );
    scratch.refused_as(
        Ambiguous,
        &format!("{import} both.gpg"),
        &["several keys that sign", "FINGERPRINT!"],
    );
    let sign = format!(
        "biprime sign {QUORUM} --format pgp --cert public.asc --in message --out signature"
    );
    for file in ["alone.gpg", "subkey.gpg"] {
        scratch.ok(&format!("rm -rf keys; {import} {file} --passphrase-file right; {sign}"));
        verify(&scratch, "public.asc", "signature", "message");
    }
    scratch.refused_as(
        WrongKey,
        &format!("biprime pgp extend {QUORUM} --cert public.asc --out x"),
        &["only a subkey"],
    );

    scratch.ok(&format!(
        "rm -r keys; {import} primary.asc --passphrase-file right; biprime refresh --local {QUORUM} --out next; rm -r keys; mv next keys
         biprime pgp key {QUORUM} --uid New --out made.asc; biprime pgp extend {QUORUM} --cert public.asc --out extended.asc; {sign}"
    ));
    let original = listed(&scratch, "public.asc", "fpr");
    assert_eq!(listed(&scratch, "made.asc", "fpr"), original[..1]);
    assert_eq!(scratch.json("biprime info keys/key.json")["openpgp"], original[0][9]);
    assert_eq!(listed(&scratch, "extended.asc", "fpr"), original);
    verify(&scratch, "extended.asc", "signature", "message");

    // The same bytes before the holders of another key.
    scratch.ok("biprime pgp key --key keys/key.json --uid New --request job.request; biprime info job.request --extract theirs");
    scratch.copy_fixture("key-v1", "other");
    let shown = scratch.ok("biprime sign --key other/key.json --in theirs --request job.request; biprime info job.request");
    assert!(shown.contains("SOMEBODY ELSE'S key"), "{shown}");
    scratch.refused_as(WrongKey, &sign.replace("keys/", "other/"), &["another RSA key"]);
}
