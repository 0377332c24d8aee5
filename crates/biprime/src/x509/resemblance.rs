//! Bytes that are no DER of a certificate or a CRL, but that a lenient verifier might take for one.

use super::raw::tag;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resemblance {
    Certificate,
    Crl,
}

/// The signed part of both has, after an optional version and serial, an algorithm and then a name.
/// This follows BER, with its long and indefinite lengths, and does not mind how the bytes end.
pub fn resemblance(bytes: &[u8]) -> Option<Resemblance> {
    let (tag::SEQUENCE, _, mut rest) = header(bytes)? else { return None };
    for optional in [tag::CONTEXT | tag::CONSTRUCTED, tag::INTEGER] {
        if header(rest)?.0 == optional {
            rest = skip(rest)?;
        }
    }
    let (tag::SEQUENCE, _, algorithm) = header(rest)? else { return None };
    let (tag::OID, ..) = header(algorithm)? else { return None };
    let issuer = skip(rest)?;
    let (tag::SEQUENCE, ..) = header(issuer)? else { return None };
    match header(skip(issuer)?)?.0 {
        tag::SEQUENCE => Some(Resemblance::Certificate),
        other => [tag::UTC_TIME, tag::GENERALIZED_TIME]
            .contains(&(other & !tag::CONSTRUCTED))
            .then_some(Resemblance::Crl),
    }
}

/// The tag in its short form, the length unless it is indefinite, and what follows them.
fn header(bytes: &[u8]) -> Option<(u8, Option<usize>, &[u8])> {
    let (&(mut first), mut rest) = bytes.split_first()?;
    if first & tag::NUMBER == tag::NUMBER {
        let last = rest.iter().position(|digit| digit & 0x80 == 0)?;
        first = first & !tag::NUMBER | rest[last].min(tag::NUMBER);
        rest = &rest[last + 1..];
    }
    match rest.split_first()? {
        (&length @ ..0x80, rest) => Some((first, Some(length.into()), rest)),
        (0x80, rest) => Some((first, None, rest)),
        (count, rest) => {
            let (digits, rest) = rest.split_at_checked((count & 0x7f).into())?;
            let append =
                |length: usize, &digit| Some(length.checked_mul(256)? + usize::from(digit));
            Some((first, Some(digits.iter().try_fold(0, append)?), rest))
        }
    }
}

/// What follows the first value.
fn skip(mut bytes: &[u8]) -> Option<&[u8]> {
    let mut open = 0usize;
    loop {
        let (tag, length, rest) = header(bytes)?;
        bytes = rest.get(length.unwrap_or(0)..)?;
        match (tag, length) {
            (0, Some(0)) => open = open.checked_sub(1)?,
            (_, None) => open += 1,
            _ => {}
        }
        if open == 0 {
            return Some(bytes);
        }
    }
}
