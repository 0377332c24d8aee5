//! `ca status`, `list`, `show` and `index`: they change nothing.

use std::path::Path;

use biprime::Result;
use biprime::ca::{Authority, CertificateSummary};
use biprime::files::Output;
use biprime_console::{Answer, Console, usage, warn};
use serde_json::json;

/// With `is_strict`, a warning makes the answer no.
pub fn status(mut authority: Authority, is_strict: bool) -> Result<Answer> {
    authority.take_notices().iter().for_each(warn);
    let status = authority.status()?;
    status.warnings.iter().for_each(warn);
    let crl = status.crl_number.zip(status.crl_expires.as_ref());
    let settings = authority.settings();
    let mut answer = Answer::default()
        .line(&status.subject)
        .row("expires", &status.expires)
        .row("certificates", format!("{} issued, {} revoked", status.issued, status.revoked))
        .row(
            "CRL",
            crl.map_or("none".into(), |(number, end)| format!("number {number}, until {end}")),
        );
    answer = settings.crl_urls.iter().fold(answer, |answer, url| answer.row("CRL at", url));
    answer = settings.issuer_url.iter().fold(answer, |answer, url| answer.row("itself at", url));
    answer = settings.ocsp_url.iter().fold(answer, |answer, url| answer.row("OCSP at", url));
    Ok(answer.verdict(!is_strict || status.warnings.is_empty()).fields(json!(settings)).fields(json!({
        "subject": status.subject, "expires": status.expires, "issued": status.issued, "revoked": status.revoked,
        "crl_number": status.crl_number, "crl_expires": status.crl_expires, "crl_approved_by": status.crl_approved_by,
        "warnings": status.warnings, "certificate": status.certificate,
    })))
}

pub fn list(authority: &Authority, expiring: Option<u32>, console: &Console) -> Result<Answer> {
    let found = expiring.map_or_else(|| authority.list(), |days| authority.expiring(days))?;
    if console.json {
        return Ok(Answer::default().fields(json!({ "certificates": found })));
    }
    let width = found.iter().map(|one| one.serial.len()).max().unwrap_or(0);
    let line = |one: &CertificateSummary| {
        let end = one.not_after.as_deref().unwrap_or("unknown");
        let name = if one.subject.is_empty() { one.names.join(", ") } else { one.subject.clone() };
        format!("{:width$}  {:7}  {end:20}  {name}", one.serial, state(one))
    };
    let heading = match found.len() {
        0 => "No certificates".into(),
        _ => format!("{:width$}  {:7}  {:20}  subject", "serial", "status", "until"),
    };
    Ok(found.iter().map(line).fold(Answer::default().line(heading), Answer::line))
}

pub fn show(
    authority: &Authority,
    serial: &str,
    out: Option<&Path>,
    console: &Console,
) -> Result<Answer> {
    let (summary, whole) = authority.show(serial)?;
    let (shown, pem) = whole.unzip();
    if let Some(out) = out {
        let pem = pem
            .as_ref()
            .ok_or_else(|| usage("the ledger has this certificate only from an index or a CRL"))?;
        console.reserve(out)?;
        authority.expect_no_authority_at(out)?;
        Output::public(out)?.write(pem.as_bytes())?;
        if out.as_os_str() == "-" {
            return Ok(Answer::default());
        }
    }
    let mut rows = shown.unwrap_or_else(|| {
        let end = summary.not_after.clone().unwrap_or("unknown".into());
        vec![
            ("subject", summary.subject.clone()),
            ("serial", summary.serial.clone()),
            ("valid until", end),
        ]
    });
    rows.extend(
        summary
            .revocation
            .as_ref()
            .map(|one| ("revoked", format!("at {} ({})", one.time, one.reason))),
    );
    let parties = Vec::from_iter(summary.approved_by.iter().map(usize::to_string)).join(", ");
    rows.extend((!parties.is_empty()).then(|| ("approved by", format!("parties {parties}"))));
    let answer = Answer::default().line(format!("The certificate is {}", state(&summary)));
    let answer = rows.iter().fold(answer, |answer, (label, text)| answer.row(label, text));
    Ok(answer.fields(json!(summary)).fields(json!({ "certificate": pem, "shown": rows })))
}

pub fn index(authority: &Authority, out: &Path, console: &Console) -> Result<Answer> {
    console.reserve(out)?;
    authority.expect_no_authority_at(out)?;
    let index = authority.index()?;
    Output::public(out)?.write(index.as_bytes())?;
    if out.is_file() && out.as_os_str() != "-" {
        Output::public(&out.with_added_extension("attr"))?
            .write(Authority::INDEX_ATTRIBUTES.as_bytes())?;
    }
    Ok(Answer::default().fields(json!({ "certificates": index.lines().count() })))
}

fn state(certificate: &CertificateSummary) -> &'static str {
    match (certificate.revoked, certificate.expired) {
        (true, _) => "revoked",
        (_, true) => "expired",
        _ => "valid",
    }
}
