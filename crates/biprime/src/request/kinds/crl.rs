//! Certificate revocation lists: RFC 5280, section 5. A request shows their entries itself, as what
//! has changed.

use super::x509::Showable;
use super::{RequestKind, WARNING};
use crate::clock::{CLOCK_SKEW, date, now};
use crate::x509::describe::Shown;
use crate::x509::structures::{CrlBody, seconds};

impl Showable for CrlBody {
    const KIND: RequestKind = RequestKind::Crl;
    const WHAT: &str = "a revocation list";

    fn show(&self, shown: &mut Shown) {
        let start = seconds(self.this_update);
        let end = self.next_update.map(seconds);
        shown.line("issuer", &self.issuer);
        shown.line(
            "valid",
            format!("from {} to {}", date(start), end.map_or("no end".into(), date)),
        );
        shown.extensions(self.extensions());
        shown.line("signed with", self.algorithm.name());
        shown.line("revoked", format!("{} certificates", self.entries().len()));
        let unshown = self.entries().iter().find_map(|entry| entry.details().err());
        shown.unshown.extend(unshown.map(|fault| fault.to_string()));
        if start > now() + CLOCK_SKEW {
            shown.line(WARNING, "it is dated in the future, by this machine's clock");
        }
        shown.lines.extend(end.and_then(super::expiry_warning));
    }
}
