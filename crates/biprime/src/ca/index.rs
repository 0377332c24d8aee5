//! The `index.txt` of `openssl ca`, which easy-rsa keeps too, and from which `openssl ocsp` answers.
//!
//! A line has six fields between tabs: a status, the end, the revocation, the serial, a file's name
//! and the subject.

use std::fmt::Write;

use super::Authority;
use super::ledger::{Known, Revocation};
use crate::clock::{LAST_SECOND, date, from_compact, now};
use crate::error::{ErrorReason, Result};
use crate::storage::text;
use crate::x509::extensions::CrlReason;
use crate::x509::name::{Name, escaped};
use crate::x509::serial::Serial;

/// As OpenSSL writes them. It knows no others.
const REASONS: [(&str, CrlReason); 7] = [
    ("unspecified", CrlReason::Unspecified),
    ("keyCompromise", CrlReason::KeyCompromise),
    ("CACompromise", CrlReason::CaCompromise),
    ("affiliationChanged", CrlReason::AffiliationChanged),
    ("superseded", CrlReason::Superseded),
    ("cessationOfOperation", CrlReason::CessationOfOperation),
    ("certificateHold", CrlReason::CertificateHold),
];

/// Reasons after which a time stands, since which the certificate is invalid.
const TIMED_REASONS: [(&str, CrlReason); 2] =
    [("keyTime", CrlReason::KeyCompromise), ("CAkeyTime", CrlReason::CaCompromise)];

const MAX_SUBJECT: usize = 100_000;

/// The first second of 2050, from which a year has four digits.
const END_OF_SHORT_YEARS: u64 = 2_524_608_000;

pub struct Row {
    pub serial: Serial,
    pub not_after: u64,
    pub subject: String,
    pub revocation: Option<Revocation>,
}

impl Authority {
    /// What goes into a file beside the index, with `.attr` after its name. Without it OpenSSL refuses
    /// an index in which two certificates have one subject.
    pub const INDEX_ATTRIBUTES: &str = "unique_subject = no\n";

    /// Every certificate, in the index format of OpenSSL. One that has ended is still written as valid,
    /// since `openssl ocsp` has no answer for any other status.
    pub fn index(&self) -> Result<String> {
        self.own_certificate()?;
        Ok(self.ledger.history()?.certificates.iter().map(line).collect())
    }
}

pub fn read(bytes: &[u8]) -> Result<Vec<Row>> {
    let text = text::decode(bytes);
    let lines =
        text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty() && !line.starts_with('#'));
    let parse = |(line, number): (&str, usize)| {
        row(line).map_err(|fault| {
            ErrorReason::Damaged
                .error(format!("this is no index of OpenSSL: line {number} {fault}"))
        })
    };
    lines.map(parse).collect()
}

fn row(line: &str) -> std::result::Result<Row, &'static str> {
    let [status, end, revoked, serial, _, subject] = Vec::from_iter(line.splitn(6, '\t'))[..]
    else {
        return Err("does not have six fields with tabs between them");
    };
    if subject.len() > MAX_SUBJECT {
        return Err("is too long");
    }
    let serial = Serial::parse(serial).map_err(|_| "has no serial in hexadecimal")?;
    let not_after = from_compact(end).ok_or("has no date of expiry like 300131120000Z")?;
    let revocation = match (status, revoked) {
        ("V" | "E", "") => None,
        ("R" | "E", _) => {
            Some(revocation(revoked, &serial).ok_or("has a revocation that cannot be read")?)
        }
        ("V", _) => return Err("is marked valid, but has a revocation"),
        _ => return Err("has a status other than V, R or E"),
    };
    Ok(Row { serial, not_after, subject: subject.into(), revocation })
}

fn revocation(field: &str, serial: &Serial) -> Option<Revocation> {
    let find = |table: &[(&str, CrlReason)], name: &str| {
        table.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, reason)| reason)
    };
    let (time, reason, invalid_since) = match Vec::from_iter(field.split(','))[..] {
        [time] => (time, CrlReason::Unspecified, None),
        [time, reason] => (time, find(&REASONS, reason)?, None),
        [time, "holdInstruction", _] => (time, CrlReason::CertificateHold, None),
        [time, reason, since] => (time, find(&TIMED_REASONS, reason)?, Some(from_compact(since)?)),
        _ => return None,
    };
    Some(Revocation {
        serial: serial.clone(),
        time: from_compact(time)?,
        reason: reason as u8,
        invalid_since,
    })
}

fn line(known: &Known) -> String {
    let status = if known.revocation.is_some() { 'R' } else { 'V' };
    let end = compact(known.not_after.unwrap_or(LAST_SECOND));
    let revoked = known.revocation.as_ref().map(revocation_field).unwrap_or_default();
    let serial = known.serial.to_string().to_uppercase();
    let subject =
        known.indexed_as.clone().or_else(|| Some(with_slashes(&known.certificate()?.subject)));
    let subject = subject
        .map(|subject| subject.replace(char::is_control, "?"))
        .filter(|subject| !subject.is_empty());
    format!(
        "{status}\t{end}\t{revoked}\t{serial}\tunknown\t{}\n",
        subject.as_deref().unwrap_or("/")
    )
}

fn revocation_field(revocation: &Revocation) -> String {
    let revocation = revocation.no_later_than(now());
    let name = |table: &[(&'static str, CrlReason)]| {
        table.iter().find(|(_, reason)| *reason == revocation.reason()).map(|&(name, _)| name)
    };
    let time = compact(revocation.time);
    match (name(&TIMED_REASONS).zip(revocation.invalid_since), name(&REASONS[1..])) {
        (Some((name, since)), _) => format!("{time},{name},{}", digits(since)),
        (_, Some(name)) => format!("{time},{name}"),
        _ => time,
    }
}

fn compact(seconds: u64) -> String {
    digits(seconds)[if seconds < END_OF_SHORT_YEARS { 2 } else { 0 }..].into()
}

fn digits(seconds: u64) -> String {
    date(seconds).replace(['-', 'T', ':'], "")
}

/// Like `/O=Example/CN=www`, with `\xC3` for each byte that is not plain.
fn with_slashes(name: &Name) -> String {
    let mut line = String::new();
    for attribute in name.attributes() {
        line += &format!("/{}=", attribute.label().replace("Email", "emailAddress"));
        for byte in attribute.value.text().unwrap_or_default().bytes() {
            match byte {
                b' '..=b'~' if !b"/\\".contains(&byte) => line.push(byte.into()),
                _ => _ = write!(line, "\\x{byte:02X}"),
            }
        }
    }
    line
}

/// A subject of an index, as subjects are shown elsewhere. The form is ambiguous, so this is for
/// people only.
pub fn with_commas(subject: &str) -> String {
    let mut attributes: Vec<(&str, String)> = Vec::new();
    for piece in subject.split('/').skip(1) {
        match (piece.split_once('='), attributes.last_mut()) {
            (Some((label, value)), last)
                if !last.as_ref().is_some_and(|(_, value)| value.ends_with('\\')) =>
            {
                attributes.push((label, value.into()))
            }
            (_, Some((_, value))) => *value = format!("{}/{piece}", value.trim_end_matches('\\')),
            _ => {}
        }
    }
    let shown =
        attributes.iter().map(|(label, value)| format!("{label}={}", escaped(&unescaped(value))));
    Vec::from_iter(shown).join(", ")
}

fn unescaped(value: &str) -> String {
    let mut pieces = value.split("\\x");
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece
            .split_at_checked(2)
            .and_then(|(code, rest)| Some((u8::from_str_radix(code, 16).ok()?, rest)))
        {
            Some((byte, rest)) => bytes.extend([&[byte], rest.as_bytes()].concat()),
            None => bytes.extend(format!("\\x{piece}").bytes()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
