//! What an issuer's certificate, and those above it, allow it to sign: RFC 5280, section 6.1.

use super::{constraints, subject};
use crate::error::{ErrorReason, Result};
use crate::x509::describe;
use crate::x509::extensions::{
    ANY_PURPOSE, BasicConstraints, Extension, KeyUsage, KeyUsages, NAMES, OCSP, Purposes,
    SubjectKeyIdentifier,
};
use crate::x509::structures::{Certificate, CertificateBody};

/// `chain` starts with the issuer.
pub fn expect_issuable(body: &CertificateBody, chain: &[Certificate]) -> Result<()> {
    if body.is_authority() {
        let wanted = path_length(body)?.map_or(usize::MAX, usize::from);
        if let Some(room) = room_below(chain)?.filter(|&room| wanted >= room) {
            return Err(ErrorReason::Forbidden.error(format!(
                "this authority's own path length of {room} allows no such intermediate"
            )));
        }
    }
    for (depth, issuer) in chain.iter().enumerate() {
        let whose = match depth {
            0 => "this authority's certificate".into(),
            _ => format!("the certificate of {:.300}", issuer.subject),
        };
        expect_usage(issuer, KeyUsages::KeyCertSign)
            .and_then(|()| expect_understood(issuer))
            .and_then(|()| expect_purposes(body, issuer))
            .and_then(|()| constraints::expect_permitted(body, issuer))
            .map_err(|fault| fault.about(whose))?;
    }
    Ok(())
}

/// How many authorities may stand below the first of `chain`, if that is limited.
pub fn room_below(chain: &[Certificate]) -> Result<Option<usize>> {
    let mut limits = Vec::new();
    for (depth, issuer) in chain.iter().enumerate() {
        limits.extend(path_length(issuer)?.map(|length| usize::from(length).saturating_sub(depth)));
    }
    Ok(limits.into_iter().min())
}

pub fn expect_usage(issuer: &CertificateBody, needed: KeyUsages) -> Result<()> {
    match issuer.find::<KeyUsage>()? {
        Some(usage) if !usage.0.contains(needed) => Err(ErrorReason::Forbidden.error(format!(
            "its key usage is '{}', without {}",
            describe::usages(usage),
            describe::usages(KeyUsage(needed.into()))
        ))),
        _ => Ok(()),
    }
}

/// What strict verifiers find wrong with the issuer itself, whatever it signs.
pub fn inherited_faults(issuer: &CertificateBody) -> Vec<String> {
    let of_name = subject::expect_sound(&issuer.subject).err();
    let of_name = of_name.map(|fault| format!("linters will fault this authority's name: {fault}"));
    let has = |test: fn(&Extension) -> bool| issuer.extensions().iter().any(test);
    let lacks = [
        (has(|one| one.is::<BasicConstraints>() && one.is_critical), "critical basic constraints"),
        (has(Extension::is::<KeyUsage>), "a key usage"),
        (has(Extension::is::<SubjectKeyIdentifier>), "a key identifier"),
    ];
    let lacks = Vec::from_iter(lacks.iter().filter(|(has, _)| !has).map(|(_, what)| *what));
    let of_extensions = (!lacks.is_empty()).then(|| {
        format!(
            "this authority's certificate lacks {}, so strict verifiers refuse all that is under it; \
             `ca renew` mends that",
            lacks.join(" and ")
        )
    });
    of_name.into_iter().chain(of_extensions).collect()
}

fn path_length(certificate: &CertificateBody) -> Result<Option<u8>> {
    Ok(certificate.find::<BasicConstraints>()?.and_then(|limits| limits.path_len_constraint))
}

fn expect_understood(issuer: &CertificateBody) -> Result<()> {
    match issuer.extensions().iter().find(|one| one.is_critical && one.id.find(NAMES).is_none()) {
        Some(unknown) => Err(ErrorReason::Unsupported
            .error(format!("verifiers refuse its unknown critical extension {}", unknown.id))),
        None => Ok(()),
    }
}

/// An authority's purposes limit all below it. A responder is exempt, since it speaks for the issuer.
fn expect_purposes(body: &CertificateBody, issuer: &CertificateBody) -> Result<()> {
    let (Some(Purposes(allowed)), Some(Purposes(wanted))) = (issuer.find()?, body.find()?) else {
        return Ok(());
    };
    let beyond =
        Vec::from_iter(wanted.iter().filter(|&one| *one != OCSP && !allowed.contains(one)));
    if beyond.is_empty() {
        return Ok(());
    }
    // OpenSSL does not take it for TLS, code or mail.
    let remark =
        if allowed.iter().any(|one| *one == ANY_PURPOSE) { "; verifiers ignore ANY" } else { "" };
    Err(ErrorReason::Forbidden.error(format!(
        "its purposes are '{}', without {}{remark}",
        describe::purposes(&allowed),
        describe::purposes(beyond)
    )))
}
