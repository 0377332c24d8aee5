//! The recipes of `docs/pkcs11.md`, with the real programs.

use crate::harness::{project, skipped};
use crate::meeting::free_port;
use crate::servers::Servers;

#[test]
fn each_recipe_works() {
    let prepare = "cp alice.toml group.toml; mv keys.toml client.toml";
    let servers = Servers::new(&[("keys", "--bits 2048")], prepare, "--allow app.card");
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
            "SSH",
            "command -v ssh-keygen",
            "ssh-keygen -q -t ed25519 -N '' -f user",
            "Signing CA: RSA",
        ),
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
}
