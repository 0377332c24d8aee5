//! The commands of `biprime --help`, grouped by the job that a reader has.

use std::fmt::Write;

use clap::Command;

const JOBS: &[(&str, &[&str])] = &[
    ("Make a key", &["identity", "group", "keygen", "import"]),
    ("Use a key", &["sign", "verify", "decrypt", "jwt", "pgp", "ssh-cert", "csr", "public"]),
    ("Answer as a holder", &["approve", "combine", "inbox"]),
    ("Run a certificate authority", &["ca"]),
    ("Sign from servers", &["serve", "client", "check-log", "pkcs11"]),
    ("Look after a key", &["info", "refresh", "reshare", "retire", "relock", "export-private"]),
    ("Compute on private data", &["tally", "paillier", "compute", "study"]),
    ("Make a modulus that nobody can factor", &["modulus", "coordinator", "audit"]),
    ("Install and measure", &["completions", "man", "bench", "test-biprime"]),
];

/// clap lists all commands under one heading, so the list is ours and the rest of the page is its.
pub fn grouped(program: Command) -> Command {
    let heading = *program.get_styles().get_header();
    let literal = *program.get_styles().get_literal();
    let mut list = String::new();
    for (job, names) in JOBS {
        _ = writeln!(list, "{heading}{job}:{heading:#}");
        for command in names.iter().filter_map(|name| program.find_subcommand(name)) {
            let name = command.get_name();
            let about = command.get_about().unwrap_or_default();
            _ = writeln!(list, "  {literal}{name:<14}{literal:#}  {about}");
        }
        list.push('\n');
    }
    program.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{list}\
         {heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}
