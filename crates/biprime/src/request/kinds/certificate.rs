//! X.509 certificates: RFC 5280, section 4.

use x509_parser::prelude::{FromDer, TbsCertificate};

use super::{Assembly, Description, Kind, Recognised, RequestKind, Subject, x509};
use crate::error::Result;
use crate::request::job::Wrapping;
use crate::storage::hex::sha256_hex;

struct Certificate<'a> {
    signed: &'a [u8],
    parsed: TbsCertificate<'a>,
}

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let signed = subject.bytes()?;
    let ([], parsed) = TbsCertificate::from_der(signed).ok()? else { return None };
    Some(Box::new(Certificate { signed, parsed }))
}

impl Kind for Certificate<'_> {
    fn name(&self) -> RequestKind {
        RequestKind::Certificate
    }

    fn describe(&self) -> Description {
        let certificate = &self.parsed;
        let start = x509::date_of(certificate.validity.not_before);
        let end = x509::date_of(certificate.validity.not_after);
        let mut lines = vec![
            ("sign", "a certificate".into()),
            ("subject", certificate.subject.to_string()),
            ("issuer", certificate.issuer.to_string()),
            ("valid", format!("from {start} to {end}")),
            ("is a CA", authority(certificate)),
            ("its key", format!("sha256 {}", sha256_hex(certificate.subject_pki.raw))),
        ];
        lines.extend(certificate.extensions().iter().filter_map(x509::describe_extension));
        lines.extend(super::expiry_warning(x509::seconds(certificate.validity.not_after)));
        lines
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        matches!(assembly.wrapping, Wrapping::X509 { .. })
            .then(|| x509::assemble(x509::CERTIFICATE, self.signed, assembly.result))
    }
}

fn authority(certificate: &TbsCertificate) -> String {
    match certificate
        .basic_constraints()
        .map(|found| found.map(|found| (found.value.ca, found.value.path_len_constraint)))
    {
        Ok(Some((true, Some(length)))) => format!("YES, with a path length of {length}"),
        Ok(Some((true, None))) => "YES, with no limit on the path".into(),
        Ok(Some((false, _))) => "no".into(),
        _ => "NOT STATED clearly; some programs may take it for one".into(),
    }
}
