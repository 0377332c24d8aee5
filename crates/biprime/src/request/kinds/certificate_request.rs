//! Requests for a certificate: PKCS #10, RFC 2986.

use x509_parser::prelude::{FromDer, X509CertificationRequestInfo};

use super::{Assembly, Description, Kind, Recognised, RequestKind, Subject, x509};
use crate::error::Result;
use crate::request::job::Wrapping;
use crate::storage::hex::sha256_hex;

struct CertificateRequest<'a> {
    signed: &'a [u8],
    parsed: X509CertificationRequestInfo<'a>,
}

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let signed = subject.bytes()?;
    let ([], parsed) = X509CertificationRequestInfo::from_der(signed).ok()? else { return None };
    Some(Box::new(CertificateRequest { signed, parsed }))
}

impl Kind for CertificateRequest<'_> {
    fn name(&self) -> RequestKind {
        RequestKind::CertificateRequest
    }

    fn describe(&self) -> Description {
        let request = &self.parsed;
        let mut lines = vec![
            ("sign", "a request for a certificate".into()),
            ("subject", request.subject.to_string()),
            ("its key", format!("sha256 {}", sha256_hex(request.subject_pki.raw))),
        ];
        let wanted = x509::wanted_extensions(request);
        lines.extend(wanted.into_iter().filter_map(x509::describe_extension));
        lines
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        matches!(assembly.wrapping, Wrapping::X509 { .. } | Wrapping::CertificateRequest)
            .then(|| x509::assemble(x509::REQUEST, self.signed, assembly.result))
    }
}
