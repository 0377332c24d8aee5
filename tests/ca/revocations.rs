//! No revocation is lost: not in a takeover, a restore, a damaged ledger, or under a wrong clock.

use biprime::ErrorReason::{Damaged, Forbidden, InvalidInput, Unreadable, WrongKey};

use super::{VERIFY, issue, request, root};
use crate::formats::reseal;
use crate::harness::{QUORUM, Scratch, quick_or_full};
use crate::requests::approve;

const ASK: &str = "biprime ca crl --key keys/key.json --request job.request";
const APPROVE: &str = "biprime approve job.request --share keys/party-1.share --yes";
const COMBINE: &str =
    "biprime combine job.request 1.partial 2.partial --key keys/key.json --out crl.pem";
const RECOVER: &str = "biprime ca import --key keys/key.json --cert root.pem --crl crl.pem";

fn with_leaf(options: &str) -> Scratch {
    let scratch = root("");
    request(&scratch, "ed25519", "-subj /CN=leaf");
    scratch.ok(&issue(&format!("--csr leaf.csr --profile client {options} --out cert.pem")));
    scratch
}

/// By files, with all holders. Gives what the first was shown.
fn publish(scratch: &Scratch) -> String {
    scratch.ok(ASK);
    let shown = approve(scratch, "");
    scratch.ok(COMBINE);
    shown
}

/// As OpenSSL reads them.
fn entries(scratch: &Scratch, file: &str) -> String {
    scratch.ok(&format!(
        "openssl crl -in {file} -noout -text | sed -n '/Revoked Cert/,/Signature Alg/p'"
    ))
}

#[test]
fn an_authority_of_easy_rsa_is_taken_over() {
    let scratch = Scratch::new();
    if !scratch.has("/usr/share/easy-rsa/easyrsa", "a takeover from easy-rsa") {
        return;
    }
    scratch.ok("easy() { /usr/share/easy-rsa/easyrsa --batch \"$@\"; }
         easy init-pki; easy build-ca nopass; easy build-client-full good nopass; easy build-client-full bad nopass
         cp pki/ca.crt root.pem; cp pki/issued/bad.crt .; easy revoke bad keyCompromise; easy gen-crl
         biprime import --key pki/private/ca.key --out keys");
    scratch.ok(&format!("biprime ca init --subject 'CN=Easy-RSA CA' --csr {QUORUM} --out own.csr"));
    scratch.run("biprime ca adopt --cert root.pem").expect(0, &["none of that history"]);
    scratch.run(ASK).expect(0, &["none of that history"]);
    for (folder, files) in [
        ("ca", "--index pki/index.txt --issued pki/issued --issued pki/revoked"),
        ("other", "--crl pki/crl.pem"),
    ] {
        scratch.ok(&format!(
            "biprime ca import --dir {folder} --key keys/key.json --cert root.pem {files}
             biprime ca crl --dir {folder} {QUORUM} --out {folder}.crl"
        ));
        assert_eq!(entries(&scratch, &format!("{folder}.crl")), entries(&scratch, "pki/crl.pem"));
        let verify = format!("openssl verify -crl_check -CAfile root.pem -CRLfile {folder}.crl");
        scratch
            .run(&format!("{verify} pki/issued/good.crt; {verify} bad.crt"))
            .expect(2, &["revoked"]);
    }
    assert_eq!(scratch.json("biprime ca status")["issued"], 2);
    scratch
        .ok("biprime ca show --serial $(openssl x509 -in bad.crt -noout -serial) --out again.crt");
    scratch.refused("biprime ca index --dir other --out pki/index.txt", &["not overwritten"]);
    scratch.ok(&format!("biprime ca renew --days 99 {QUORUM} --out root.pem"));
    request(&scratch, "ed25519", "-subj /CN=leaf");
    scratch.ok(&issue("--csr leaf.csr --profile client --out cert.pem; openssl verify -x509_strict -CAfile root.pem cert.pem"));
}

#[test]
fn every_kind_of_revocation_of_openssl_is_carried_on_with_the_crl_number() {
    let scratch = Scratch::new();
    let rows = ["", ",superseded", ",CACompromise", ",keyTime,20200102030405Z", ",certificateHold"];
    let row = |(reason, serial)| {
        format!("R\t20600101000000Z\t210203040506Z{reason}\t{serial:02X}\tunknown\t/CN=n{serial}\n")
    };
    let index = String::from_iter(rows.iter().zip(0x7e..).map(row));
    scratch.write("index.txt", &index);
    scratch.write(
        "ca.cnf",
        "[ca]\ndefault_ca=a\n[a]\ndatabase=index.txt\ncrlnumber=number\ndefault_md=sha256\n",
    );
    scratch.ok("openssl req -x509 -newkey rsa:2048 -nodes -keyout old.key -subj /CN=Old -out root.pem
         echo 1000 > number; openssl ca -config ca.cnf -gencrl -crldays 1 -cert root.pem -keyfile old.key -out old.crl
         openssl crl -in old.crl -outform der -out old.der; biprime import --key old.key --out keys");
    scratch.write("windows.txt", format!("\u{feff}{}", index.replace('\n', "\r\n")));
    let import = "biprime ca import --key keys/key.json --cert root.pem";
    for (files, number) in [
        ("--index windows.txt", 1),
        ("--crl old.der", 0x1001),
        ("--index index.txt --crl old.crl", 0x1001),
    ] {
        scratch.ok(&format!("rm -rf ca new.crl keys/*.journal; {import} {files}; {import} {files}; biprime ca crl {QUORUM} --out new.crl"));
        assert_eq!(entries(&scratch, "new.crl"), entries(&scratch, "old.crl"), "{files}");
        assert_eq!(scratch.json("biprime ca status")["crl_number"], number);
    }

    for (wrong, cause) in [
        (("\t7F", " 7F"), "six fields"),
        (("superseded", "lost"), "revocation"),
        (("R\t", "V\t"), "marked valid"),
    ] {
        scratch.write("bad.txt", index.replace(wrong.0, wrong.1));
        scratch.refused_as(
            Damaged,
            &format!("{import} --dir new --index bad.txt"),
            &["bad.txt", "line", cause],
        );
    }
    scratch.ok(
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout x.key -subj /CN=Old -out x.pem
                openssl ca -config ca.cnf -gencrl -crldays 1 -cert x.pem -keyfile x.key -out x.crl",
    );
    scratch.refused_as(WrongKey, &format!("{import} --dir new --crl x.crl"), &["did not sign"]);
    assert!(!scratch.path("new").exists());
}

#[test]
fn an_old_backup_cannot_undo_a_revocation() {
    let scratch = with_leaf("");
    scratch.ok("cp -r ca backup; biprime ca revoke --cert cert.pem");
    publish(&scratch);
    let published = scratch.read("crl.pem");
    // A holder's memory outlasts a refresh.
    scratch.ok("rm -r ca; cp -r backup ca; mv keys old
                biprime refresh --local --share old/party-1.share --share old/party-3.share --out keys");
    scratch.refused_as(
        Forbidden,
        &format!("{ASK} >/dev/null; {APPROVE}"),
        &["number 1", "ca import"],
    );
    scratch.refused_as(
        Forbidden,
        &format!("{ASK} >/dev/null; {APPROVE} --catch-up"),
        &["drops the revocation"],
    );
    scratch.refused_as(
        Forbidden,
        &format!("biprime ca crl {QUORUM} --out new.pem"),
        &["journal of party 1"],
    );

    scratch.ok("rm -r ca keys/*.journal; cp -r backup ca");
    for cause in ["CRL 1 is out already", "would drop"] {
        scratch.refused_as(
            Forbidden,
            &format!("biprime ca crl {QUORUM} --out crl.pem"),
            &["not overwritten", cause],
        );
    }
    // Nor can a request from before the import be finished after it.
    scratch.ok(ASK);
    approve(&scratch, "");
    scratch.refused_as(Forbidden, &format!("{RECOVER} >/dev/null; {COMBINE}.new"), &["would drop"]);
    assert_eq!(scratch.read("crl.pem"), published);
    publish(&scratch);
    scratch.run(&format!("{VERIFY} cert.pem")).expect(2, &["certificate revoked"]);
}

#[test]
fn lost_and_damaged_entries_are_noticed_and_recovered_from() {
    let scratch = with_leaf("");
    let last = "$(ls ca/ledger/*.json | tail -1)";
    scratch.ok(&format!("biprime ca revoke --cert cert.pem; echo {last} > revocation; rm {last}"));
    scratch.run(&format!("biprime ca crl {QUORUM} --out crl.pem")).expect(0, &["is restored"]);
    scratch.run(&format!("{VERIFY} cert.pem")).expect(2, &["certificate revoked"]);

    scratch.ok("cp -r ca whole");
    for (reason, harm) in [
        (Unreadable, "rm $(ls ca/ledger/*.json | tail -3)"),
        (Damaged, "sed -i s/time/tame/ $(cat revocation)"),
    ] {
        scratch.ok(&format!("rm -r ca; cp -r whole ca; {harm}"));
        scratch.refused_as(reason, ASK, &["ca repair"]);
        scratch.run("biprime ca repair").expect(0, &["is lost"]);
        scratch.ok(&format!(
            "{RECOVER}; rm -f new.pem keys/*.journal; biprime ca crl {QUORUM} --out new.pem"
        ));
        assert_eq!(entries(&scratch, "new.pem"), entries(&scratch, "crl.pem"));
    }

    // Issuing reads the summary and the last entry, however many there are.
    let issue = issue("--csr leaf.csr --profile client --out cert.pem");
    scratch.ok(&format!(
        "echo junk > ca/summary.json; {issue}; echo junk > ca/ledger/00000002.json; {issue}"
    ));
}

#[test]
fn no_date_in_a_crl_is_after_its_own_and_a_date_can_be_mended() {
    let scratch = with_leaf("");
    scratch.refused_as(
        InvalidInput,
        "biprime ca revoke --cert cert.pem --date 2999-01-01",
        &["future"],
    );
    if !scratch.has("faketime", "a revocation under a wrong clock") {
        return;
    }
    scratch.ok("faketime -f +1y biprime ca revoke --cert cert.pem");
    scratch
        .run(&format!("biprime ca crl {QUORUM} --out crl.pem"))
        .expect(0, &["dated in the future"]);
    let list = openssl::x509::X509Crl::from_pem(&scratch.read("crl.pem")).unwrap();
    assert!(list.get_revoked().unwrap()[0].revocation_date() <= list.last_update());
    scratch.ok(&format!(
        "biprime ca status --strict; biprime ca revoke --cert cert.pem --date 2024-05-06T07:08:09Z
         biprime ca crl {QUORUM} --out crl.pem"
    ));
    assert!(entries(&scratch, "crl.pem").contains("May  6 07:08:09 2024"));
}

#[test]
fn an_entry_goes_only_with_the_proof_that_its_certificate_has_expired() {
    let scratch = with_leaf("--days 2");
    if !scratch.has("faketime", "dropping expired entries") {
        return;
    }
    scratch.ok(&issue("--csr leaf.csr --profile code --days 2 --out code.pem"));
    scratch.ok(&issue("--csr leaf.csr --profile client --days 2000 --out live.pem"));
    scratch.ok("for name in cert code live; do biprime ca revoke --cert $name.pem; done");
    publish(&scratch);
    let count = || entries(&scratch, "crl.pem").matches("Serial Number").count();
    let publish_without_1 = |days: u32| {
        scratch.ok(&format!(
            "at='faketime -f +{days}d'; $at {ASK}
             for k in 2 3; do $at biprime approve job.request --share keys/party-$k.share --yes; done
             $at biprime combine job.request job.[23].partial --key keys/key.json --out crl.pem"
        ))
    };
    publish_without_1(3);
    assert_eq!(count(), 3);
    let shown = publish_without_1(4);
    assert!(
        shown.contains("CN=leaf expired at") && shown.contains("0 added, 0 changed, 1 dropped"),
        "{shown}"
    );
    assert_eq!(count(), 2);

    let late = format!("faketime -f +4d {APPROVE} --journal none");
    scratch.ok(&format!("cp job.request good.request; {late}"));
    scratch.refused_as(Forbidden, &format!("{APPROVE} --journal other"), &["no proof"]);
    let good = scratch.text("good.request");
    let forge = |change: fn(&mut serde_json::Value)| {
        scratch.write("job.request", reseal(&good, |fields| change(&mut fields["evidence"])))
    };
    fn flip(digits: &mut serde_json::Value) {
        let text = digits.as_str().unwrap();
        let (rest, last) = text.split_at(text.len() - 1);
        *digits = format!("{rest}{}", if last == "0" { 1 } else { 0 }).into();
    }
    forge(|evidence| evidence["expired"] = serde_json::json!([]));
    scratch.refused_as(Forbidden, &late, &["no proof"]);
    let forgeries: [fn(&mut serde_json::Value); 3] = [
        |evidence| flip(&mut evidence["expired"][0]),
        |evidence| flip(&mut evidence["previous"]),
        |evidence| flip(&mut evidence["key"]),
    ];
    for forgery in forgeries {
        forge(forgery);
        scratch.refused_as(Damaged, &late, &["does not hold up"]);
    }

    // Holder 1 has missed two CRLs, and is still brought the proof. Years later it is not.
    scratch.ok(&format!(
        "cp keys/party-1.journal away; faketime -f +5d {ASK}; faketime -f +5d {APPROVE}"
    ));
    let years =
        format!("faketime -f +900d {ASK} >/dev/null; faketime -f +900d {APPROVE} --journal away");
    scratch.refused_as(Forbidden, &years, &["no proof"]);
    scratch.ok(&format!("{years} --catch-up"));
}

#[test]
fn a_long_crl_is_shown_as_what_has_changed() {
    let count = quick_or_full(11_000, 200_000);
    let scratch = with_leaf("");
    let row = |number: u128| {
        format!(
            "R\t20600101000000Z\t210203040506Z,superseded\t{:032X}\tunknown\t/CN=n\n",
            1 << 126 | number
        )
    };
    scratch.write("index.txt", String::from_iter((0..count).map(row)));
    scratch.ok(&format!(
        "biprime ca import --key keys/key.json --cert root.pem --index index.txt
         biprime ca crl {QUORUM} --out crl.pem; biprime ca revoke --cert cert.pem; {ASK}"
    ));
    let shown = scratch.ok(&format!("{APPROVE} --out 1.partial"));
    assert!(
        shown.contains("1 added, 0 changed, 0 dropped") && shown.lines().count() < 30,
        "{shown}"
    );
    scratch.ok(&format!(
        "biprime approve job.request --share keys/party-2.share --yes --out 2.partial; {COMBINE}"
    ));
    scratch.run(&format!("{VERIFY} cert.pem")).expect(2, &["certificate revoked"]);
    assert_eq!(entries(&scratch, "crl.pem").matches("Serial Number").count() as u128, count + 1);
}

#[test]
fn the_stored_folder_of_version_2_opens_whole() {
    let scratch = Scratch::with_key();
    scratch.copy_fixture("authority-v2", "old");
    scratch.ok("mv old/* .; mv party-1.journal keys");
    for _with_and_without_its_summary in 0..2 {
        assert_eq!(scratch.ok("biprime ca index --out -"), scratch.text("index.txt"));
        let status = scratch.json("biprime ca status");
        assert_eq!(
            (&status["crl_number"], &status["crl_approved_by"]),
            (&2.into(), &serde_json::json!([1, 2]))
        );
        assert_eq!(status["ocsp_url"], "http://ocsp.example.org");
        scratch.ok("rm ca/summary.json");
    }
    assert!(
        scratch.ok("biprime approve crl.request --show").contains("1 added, 0 changed, 0 dropped")
    );
    scratch.ok("biprime approve leaf.request --show --profile profile.toml");
    let anew = "biprime ca import --dir new --key keys/key.json --cert root.pem >/dev/null 2>&1";
    scratch.refused_as(
        Forbidden,
        &format!("{anew}; {ASK} --dir new >/dev/null; {APPROVE}"),
        &["had 2"],
    );
}

#[test]
fn shares_at_hand_remember_their_crls_and_a_request_replaces_none() {
    let scratch = with_leaf("");
    scratch.ok(&format!(
        "cp -r ca backup; biprime ca revoke --cert cert.pem; biprime ca crl {QUORUM} --out crl.pem
         rm -r ca; cp -r backup ca"
    ));
    for cause in ["number 1", "drops the revocation"] {
        scratch.refused_as(
            Forbidden,
            &format!("biprime ca crl {QUORUM} --out other.pem"),
            &[cause],
        );
    }
    scratch.refused("biprime ca crl --key keys/key.json --request crl.pem", &["holds a CRL"]);
}

#[test]
fn an_entry_of_another_copy_is_noticed_and_a_lost_ledger_keeps_its_addresses() {
    let scratch = with_leaf("");
    let issue = issue("--csr leaf.csr --profile client --out other.pem");
    scratch.ok(&format!(
        "biprime ca configure --crl-url http://example.org/r.crl; cp -r ca fork; {issue} --dir fork
         biprime ca revoke --cert cert.pem; {issue}; biprime ca crl {QUORUM} --out crl.pem; cp fork/ledger/* ca/ledger"
    ).replace("--dir ca --share", "--share"));
    scratch.refused_as(Damaged, "biprime ca status", &["another copy"]);
    scratch.refused_as(Damaged, "rm -r ca/ledger; biprime ca status", &["ca repair"]);
    scratch.ok("biprime ca repair");
    let status = scratch.json(RECOVER);
    assert_eq!(
        (&status["revoked"], &status["crl_urls"][0]),
        (&1.into(), &"http://example.org/r.crl".into())
    );
}
