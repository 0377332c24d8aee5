//! Certificate revocation lists: RFC 5280, section 5.

use x509_parser::prelude::{FromDer, RevokedCertificate, TbsCertList};

use super::{Assembly, Description, Kind, Recognised, RequestKind, Subject, x509};
use crate::error::Result;
use crate::request::job::Wrapping;

struct Crl<'a> {
    signed: &'a [u8],
    parsed: TbsCertList<'a>,
}

pub fn recognise(subject: Subject) -> Option<Recognised> {
    let signed = subject.bytes()?;
    let ([], parsed) = TbsCertList::from_der(signed).ok()? else { return None };
    Some(Box::new(Crl { signed, parsed }))
}

impl Kind for Crl<'_> {
    fn name(&self) -> RequestKind {
        RequestKind::Crl
    }

    fn describe(&self) -> Description {
        let list = &self.parsed;
        let start = x509::date_of(list.this_update);
        let end = list.next_update.map_or("no end".into(), x509::date_of);
        let serials: Vec<String> = list.revoked_certificates.iter().map(describe_entry).collect();
        let mut lines = vec![
            ("sign", "a revocation list".into()),
            ("issuer", list.issuer.to_string()),
            ("valid", format!("from {start} to {end}")),
            ("revoked", format!("{} certificates {}", serials.len(), serials.join(", "))),
        ];
        lines.extend(list.extensions().iter().filter_map(x509::describe_extension));
        lines.extend(list.next_update.map(x509::seconds).and_then(super::expiry_warning));
        lines
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        matches!(assembly.wrapping, Wrapping::X509 { .. })
            .then(|| x509::assemble(x509::CRL, self.signed, assembly.result))
    }
}

fn describe_entry(entry: &RevokedCertificate) -> String {
    let reason = entry.reason_code().map(|(_, reason)| format!(" ({reason})")).unwrap_or_default();
    format!("{:x}{reason}", entry.serial())
}
