//! SSH signatures and certificates, CMS and certificate requests, with OpenSSH and OpenSSL as the
//! judges.

use biprime::ErrorReason::{InsecureSize, InvalidInput, Unsupported, WrongKey, WrongKindOfFile};

use crate::harness::{QUORUM, Scratch};

/// `run` has a command done by one way to a quorum, with its result in a file. It needs `user.pub`.
pub fn sign_in_each_format(scratch: &Scratch, run: impl Fn(&str, &str) -> String) {
    run("sign --format ssh --namespace release --in message", "signature");
    let check = "ssh-keygen -Y verify -f signers -I team -s signature -n";
    scratch.ok(&format!(
        "biprime public --key keys/key.json --format ssh > ca.pub; echo team $(cat ca.pub) > signers
         {check} release < message; if {check} file < message; then exit 1; fi"
    ));

    // OpenSSH checks a certificate's signature as it reads it.
    run(
        "ssh-cert --in user.pub --id 'Alice A' --principal alice --principal deploy --days 1",
        "user-cert.pub",
    );
    let shown = scratch.ok("ssh-keygen -L -f user-cert.pub");
    let authority = scratch.ok("ssh-keygen -l -f ca.pub | cut -d' ' -f2");
    let expected =
        ["user certificate", "\"Alice A\"", "alice", "deploy", "permit-pty", authority.trim()];
    assert!(expected.iter().all(|words| shown.contains(words)), "{shown}");

    run("csr --subject 'CN=Example Releases' --san email:release@example.org", "own.csr");
    scratch.ok(
        "openssl req -in own.csr -verify -noout 2>&1 | grep 'verify OK'
         openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout root.key -subj /CN=Root -out root.pem
         openssl x509 -req -in own.csr -CA root.pem -CAkey root.key -copy_extensions copy -out own.pem
         openssl x509 -in own.pem -noout -text | grep email:release@; cat root.pem own.pem root.pem > chain.pem",
    );
    run("sign --format cms --cert chain.pem --in message --hash sha384", "signature");
    let check = "openssl cms -verify -binary -inform der -in signature -CAfile root.pem -content";
    scratch.ok(&format!("{check} message; if {check} own.csr; then exit 1; fi"));
}

#[test]
fn keys_of_every_type_are_certified_and_bad_input_is_named() {
    let scratch = Scratch::with_key();
    let certify = format!("biprime ssh-cert {QUORUM} --id x --out cert.pub --in");
    for (options, extra, expected) in [
        ("-t ecdsa", "--host", "host certificate"),
        ("-t rsa -b 2048", "--force-command 'git-shell \"x\"'", "force-command git-shell \"x\""),
    ] {
        let shown = scratch.ok(&format!(
            "rm -f user*; ssh-keygen -q {options} -N '' -f user; sed 's/$/\\r/' user.pub | iconv -t utf-16 > saved.pub
             {certify} saved.pub --principal a {extra}; ssh-keygen -L -f cert.pub"
        ));
        assert!(shown.contains(expected) && !shown.contains("permit-"), "{shown}");
    }
    scratch.ok("ssh-keygen -q -t rsa -b 1024 -N '' -f weak; cp cert.pub old-cert.pub");
    scratch.refused_as(InsecureSize, &format!("{certify} weak.pub --principal a"), &["weak.pub"]);
    scratch.refused_as(
        InvalidInput,
        &format!("{certify} user.pub --principal a,root"),
        &["without a comma"],
    );
    for file in ["user", "old-cert.pub"] {
        scratch.refused_as(WrongKindOfFile, &format!("{certify} {file} --principal a"), &[file]);
    }

    let sign = format!("biprime sign {QUORUM} --in message --out signature --format");
    scratch.ok("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout other.key -subj /CN=x -out other.pem 2>&1");
    scratch.refused_as(
        WrongKey,
        &format!("{sign} cms --cert other.pem"),
        &["other.pem", "another key"],
    );
    scratch.refused_as(InvalidInput, &format!("{sign} cms"), &["--cert"]);
    scratch.refused_as(Unsupported, &format!("{sign} ssh --hash sha384"), &["sha384"]);
    scratch.ok(&format!("biprime csr {QUORUM} --subject CN=A --out - | openssl req -verify -noout 2>&1 | grep 'verify OK'"));
}
