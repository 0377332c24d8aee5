//! X.509 certificates: RFC 5280, section 4.

use std::collections::BTreeSet;

use super::x509::Showable;
use super::{Description, RequestKind, WARNING};
use crate::clock::date;
use crate::x509::describe::Shown;
use crate::x509::extensions::{BasicConstraints, Extension, NameConstraints, Purposes};
use crate::x509::structures::CertificateBody;

impl Showable for CertificateBody {
    const KIND: RequestKind = RequestKind::Certificate;
    const WHAT: &str = "a certificate";

    fn show(&self, shown: &mut Shown) {
        shown.line("subject", &self.subject);
        // A letter of another script can look like one of ours.
        let subject = self.subject.to_string();
        let others = BTreeSet::from_iter(subject.chars().filter(|c| !c.is_ascii()));
        if !others.is_empty() {
            let each = others.iter().map(|&c| format!("{c} is U+{:04X}", u32::from(c)));
            shown.line("not ASCII", Vec::from_iter(each).join(", "));
        }
        shown.line("issuer", &self.issuer);
        shown.line("serial", &self.serial);
        shown.line("valid", format!("from {} to {}", date(self.start()), date(self.end())));
        shown.key(&self.key);
        if !self.extensions().iter().any(Extension::is::<BasicConstraints>) {
            shown.line("is a CA", "NOT STATED clearly; some programs may take it for one");
        }
        shown.extensions(self.extensions());
        if !self.extensions().iter().any(Extension::is::<Purposes>) {
            shown.line("purposes", "ANY");
        }
        if self.is_authority() && !self.extensions().iter().any(Extension::is::<NameConstraints>) {
            shown.line("constraints", "none of its own");
        }
        shown.line("signed with", self.algorithm.name());
        if self.issuer_id.is_some() || self.subject_id.is_some() {
            shown.unshown.push("it has a unique identifier, which RFC 5280 forbids".into());
        }
        shown.lines.extend(super::expiry_warning(self.end()));
    }
}

/// What its holders were shown of a certificate that has been signed.
pub fn describe_certificate(certificate: &CertificateBody) -> Description {
    let mut shown = Shown::default();
    certificate.show(&mut shown);
    shown.lines.retain(|(label, _)| *label != WARNING);
    shown.lines.into_iter().chain(shown.unshown.into_iter().map(|what| (WARNING, what))).collect()
}
