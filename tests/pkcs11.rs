//! The recipes of `docs/pkcs11.md`, with the real programs.

use crate::harness::{project, skipped};
use crate::meeting::free_port;
use crate::servers::Servers;

/// Two people who approve all, and whose screens are kept.
const HOLDERS: &str = "while sleep 0.1; do for n in 1 2; do
    biprime approve --inbox inbox --share keys/party-$n.share --allow app.card --yes
done; done > screens &";

#[test]
fn each_recipe_works() {
    let prepare = "cp alice.toml group.toml; mv keys.toml client.toml
        echo \"format = 'biprime policy'\nversion = 1\n[[allow]]\nclient = 'app.card'\" > policy.toml
        echo \"operations = ['sign']\ndigests = true\nsha1 = true\" >> policy.toml";
    let servers = Servers::new(&[("keys", "--bits 2048")], prepare, "--policy policy.toml");
    let scratch = servers.scratch();
    let module = std::env::current_exe().unwrap().with_file_name("libbiprime_pkcs11.so");
    let page = std::fs::read_to_string(project().join("docs/pkcs11.md")).unwrap();
    let script = |heading: &str| {
        let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
        section
            .split("```sh\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap())
            .collect::<String>()
    };
    let set_up = script("Setting up").replace("$(biprime pkcs11)", module.to_str().unwrap());

    let engine = "openssl engine pkcs11";
    for (heading, needs, prepare, expected) in [
        ("pkcs11-tool", "command -v pkcs11-tool", "", "Verified OK"),
        ("OpenSSL: a certificate", engine, "", "cert.pem: OK"),
        ("OpenSSL: a TLS server", engine, "", "TLSv1.3"),
        ("nginx", "command -v nginx; test -f cert.pem", "", "served over TLSv1.3"),
        ("GnuTLS", "command -v p11tool", "", "gnutls.pem: OK"),
        (
            "Java",
            "command -v jarsigner; test -f cert.pem",
            "jar cf app.jar message",
            "jar verified",
        ),
        (
            "Authenticode",
            "command -v osslsigncode; command -v gcab; test -f cert.pem",
            "gcab -c app.cab message",
            "Signature verification: ok",
        ),
        (
            "SSH certificates",
            "command -v ssh-keygen",
            "ssh-keygen -q -t ed25519 -N '' -f user",
            "Signing CA: RSA",
        ),
        (
            "ssh-agent",
            "command -v ssh-agent",
            "export SSH_ASKPASS=echo SSH_ASKPASS_REQUIRE=force",
            "Good \"file\" signature",
        ),
        ("An inbox", "test -f signed.cab", HOLDERS, "Signature verification: ok"),
    ] {
        if scratch
            .ok(&format!("bash -ec '{needs}' >/dev/null 2>&1 || echo lacking"))
            .contains("lacking")
        {
            skipped(&format!("the recipe '{heading}', for want of: {needs}"));
            continue;
        }
        let recipe = script(heading).replace("8443", &free_port().to_string());
        let shown = scratch.ok(&format!(
            "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{set_up}\n{prepare}\n{recipe}"
        ));
        assert!(shown.contains(expected), "{heading}: {shown}");
    }
    if scratch.path("screens").exists() {
        let screens = scratch.text("screens");
        assert!(
            screens.contains("BARE DIGEST") && screens.contains("from osslsigncode"),
            "{screens}"
        );
    }

    // A key that refuses bare digests does not offer to sign them.
    if scratch.has("pkcs11-tool", "the list of mechanisms") {
        let offered = scratch.ok(&format!(
            "biprime keygen --local --bits 512 --insecure-size --refuse-digests --out strict
             biprime client new --inbox inbox --key strict/key.json --out client.toml
             {set_up}\npkcs11-tool --module $MODULE --list-mechanisms"
        ));
        assert!(offered.contains(" SHA256-RSA-PKCS,"), "{offered}");
        assert!(
            [" RSA-PKCS", "SHA512-RSA"].iter().all(|name| !offered.contains(name)),
            "{offered}"
        );
    }
}
