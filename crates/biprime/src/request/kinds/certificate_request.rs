//! Requests for a certificate: PKCS #10, RFC 2986.

use super::RequestKind;
use super::x509::Showable;
use crate::x509::describe::Shown;
use crate::x509::general_name::outline;
use crate::x509::structures::RequestBody;

impl Showable for RequestBody {
    const KIND: RequestKind = RequestKind::CertificateRequest;
    const WHAT: &str = "a request for a certificate";

    fn show(&self, shown: &mut Shown) {
        shown.line("subject", &self.subject);
        shown.key(&self.key);
        match self.extensions() {
            Ok(wanted) => shown.extensions(&wanted),
            Err(fault) => shown.unshown.push(fault.to_string()),
        }
        for attribute in self.attributes.iter().flatten().filter(|one| !one.has_extensions()) {
            shown.line("attribute", format!("{} {}", attribute.kind, outline(&attribute.values)));
        }
    }
}
