//! What certificates, CRLs and certificate requests have in common.

use super::{Assembly, Description, File, Kind, Recognised, RequestKind, Subject, WARNING};
use crate::error::{ErrorReason, Result};
use crate::key::Hash;
use crate::request::job::Wrapping;
use crate::storage::pem;
use crate::x509::describe::Shown;
use crate::x509::resemblance::{Resemblance, resemblance};
use crate::x509::structures::{self, Body, CertificateBody, CrlBody};

/// The signed part of one of the three.
pub trait Showable: Body + 'static {
    const KIND: RequestKind;
    /// What the first line calls it.
    const WHAT: &str;

    fn show(&self, shown: &mut Shown);
}

struct Parsed<'a, T> {
    signed: &'a [u8],
    hash: Hash,
    body: T,
}

/// Bytes that only a lenient parser takes for a certificate or a CRL.
struct Unparsed<'a>(&'a [u8], RequestKind);

pub fn recognise<T: Showable>(subject: Subject) -> Option<Recognised> {
    let signed = subject.signed()?;
    let Ok(body) = T::from_der(signed.bytes) else {
        let kind = match resemblance(signed.bytes)? {
            Resemblance::Certificate => CertificateBody::KIND,
            Resemblance::Crl => CrlBody::KIND,
        };
        return (kind == T::KIND).then(|| Box::new(Unparsed(signed.bytes, kind)) as Recognised);
    };
    Some(Box::new(Parsed { signed: signed.bytes, hash: signed.hash, body }))
}

impl<T: Showable> Parsed<'_, T> {
    fn shown(&self) -> Shown {
        let mut shown = Shown::default();
        shown.line("sign", T::WHAT);
        self.body.show(&mut shown);
        shown
    }
}

impl<T: Showable> Kind for Parsed<'_, T> {
    fn name(&self) -> RequestKind {
        T::KIND
    }

    fn describe(&self) -> Description {
        let Shown { lines, unshown } = self.shown();
        lines.into_iter().chain(unshown.into_iter().map(|what| (WARNING, what))).collect()
    }

    fn expect_showable(&self) -> Result<()> {
        self.shown().unshown.first().map_or(Ok(()), |what| unshowable(T::NOUN, what))
    }

    fn assemble(&self, assembly: &Assembly) -> Option<Result<Vec<u8>>> {
        let is_der = match assembly.wrapping {
            Wrapping::X509 { der, .. } => *der,
            Wrapping::CertificateRequest if T::KIND == RequestKind::CertificateRequest => false,
            _ => return None,
        };
        let whole = structures::assemble(self.signed, self.hash, assembly.result);
        Some(whole.map(|der| if is_der { der } else { pem::encode(T::LABEL, &der).into_bytes() }))
    }
}

impl Kind for Unparsed<'_> {
    fn name(&self) -> RequestKind {
        self.1
    }

    fn describe(&self) -> Description {
        vec![("sign", format!("something like a {}", self.1)), super::unparsable()]
    }

    fn expect_showable(&self) -> Result<()> {
        unshowable(&self.1.to_string(), "it is not well-formed DER")
    }

    fn file(&self) -> Option<File<'_>> {
        Some(File::Whole(self.0))
    }
}

fn unshowable(noun: &str, cause: &str) -> Result<()> {
    Err(ErrorReason::Unsupported
        .error(format!("this {noun} cannot be shown in full, so it cannot be approved: {cause}")))
}
