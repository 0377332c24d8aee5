//! Who wants a certificate, as a request or an earlier certificate shows them.

use der::asn1::OctetString;

use crate::ca::lint;
use crate::ca::profile::purpose_name;
use crate::error::{ErrorReason, Result};
use crate::x509::describe;
use crate::x509::extensions::{
    self, AlternativeNames, AuthorityKey, BasicConstraints, Extension, KeyUsage, NAMES,
    NameConstraints, Policies, Purposes, SubjectKeyIdentifier, Value,
};
use crate::x509::general_name::GeneralName;
use crate::x509::name::{EMAIL, Name};
use crate::x509::raw::unencodable;
use crate::x509::structures::{CertificateBody, CertificateRequest};
use crate::x509::subject_key::SubjectKey;

const MAX_IDENTIFIER: usize = 64;

pub struct Applicant {
    pub subject: Name,
    pub key: SubjectKey,
    pub wanted: Vec<Extension>,
    /// Whether this comes from a certificate, whose limits are then kept.
    pub is_certified: bool,
}

impl Applicant {
    /// Checks that the request was signed with its own key.
    pub fn of_request(bytes: &[u8]) -> Result<Self> {
        let request = CertificateRequest::read(bytes)?;
        lint::key::expect_strong(&request.key)?;
        request.verify(&request.key)?;
        let wanted = request.extensions()?;
        let key = request.body.key.normalised();
        Ok(Self { subject: request.body.subject, key, wanted, is_certified: false })
    }

    pub fn of_certificate(certificate: &CertificateBody) -> Self {
        Self {
            subject: certificate.subject.clone(),
            key: certificate.key.clone().normalised(),
            wanted: certificate.extensions().to_vec(),
            is_certified: true,
        }
    }

    pub fn wants<T: Value>(&self) -> Result<Option<T>> {
        extensions::find(&self.wanted)
    }

    /// Whether it is an authority that exists already.
    pub fn is_certified_authority(&self) -> bool {
        self.is_certified && matches!(self.wants(), Ok(Some(BasicConstraints { ca: true, .. })))
    }

    pub fn names(&self) -> Result<Vec<GeneralName>> {
        match self.wants()? {
            Some(AlternativeNames(names)) if names.is_empty() => {
                Err(ErrorReason::Damaged.error("its alternative names are damaged: there are none"))
            }
            names => Ok(names.map(|names| names.0).unwrap_or_default()),
        }
    }

    /// The extension for `names`, if there are any. RFC 5280, section 4.1.2.6 wants a mailbox of the
    /// subject among them.
    pub fn with_names(
        &self,
        mut names: Vec<GeneralName>,
        notices: &mut Vec<String>,
    ) -> Result<Option<Extension>> {
        let mailboxes = self.subject.values(EMAIL).filter(|text| lint::syntax::is_mailbox(text));
        for mailbox in mailboxes.map(GeneralName::Email) {
            if !names.contains(&mailbox) {
                notices.push(format!(
                    "{mailbox} is in the subject, so it is made an alternative name"
                ));
                names.push(mailbox);
            }
        }
        let is_critical = self.subject.parts.is_empty();
        let extension = (!names.is_empty()).then(|| Extension::new(&AlternativeNames(names)));
        Ok(extension.transpose()?.map(|extension| Extension { is_critical, ..extension }))
    }

    /// What an authority has issued names it by this, so it `is_kept` where one is stated.
    pub fn key_identifier(&self, is_kept: bool) -> Result<Extension> {
        let identifier = match if is_kept { self.wants::<SubjectKeyIdentifier>()? } else { None } {
            Some(stated) if (1..=MAX_IDENTIFIER).contains(&stated.0.as_bytes().len()) => stated.0,
            Some(_) => {
                return Err(ErrorReason::Damaged.error("its key identifier is empty or too long"));
            }
            None => OctetString::new(self.key.identifier()).map_err(unencodable)?,
        };
        Extension::new(&SubjectKeyIdentifier(identifier))
    }

    /// Adds the purposes, constraints and policies of an existing authority, where `extensions` has
    /// none. Without them the new certificate would allow more, or other things, than the old.
    pub fn keep_limits(&self, extensions: &mut Vec<Extension>) {
        let is_limit = |one: &&Extension| {
            one.is::<Purposes>() || one.is::<NameConstraints>() || one.is::<Policies>()
        };
        for limit in self.wanted.iter().filter(is_limit) {
            if extensions.iter().all(|one| one.id != limit.id) {
                extensions.push(Extension {
                    is_critical: limit.is::<NameConstraints>(),
                    ..limit.clone()
                });
            }
        }
    }

    /// Says which of the wanted extensions are not among the `granted`.
    pub fn left_out(&self, granted: &[Extension]) -> Vec<String> {
        let source =
            if self.is_certified { "the old certificate has" } else { "the request asks for" };
        let each = self
            .wanted
            .iter()
            .filter_map(|wanted| shortfall(wanted, granted.iter().find(|one| one.id == wanted.id)));
        let mut notices = Vec::from_iter(
            each.take(20).map(|what| format!("{source} {what:.500}, which is left out")),
        );
        if self.is_certified_authority()
            && matches!(self.wants(), Ok(Some(AuthorityKey { serial: Some(_), .. })))
        {
            notices.push(
                "what this authority has issued may name its old certificate by serial, as easy-rsa \
                 does; OpenSSL verifies that only under the old certificate".into(),
            );
        }
        notices
    }
}

/// What `wanted` says and `granted` does not.
fn shortfall(wanted: &Extension, granted: Option<&Extension>) -> Option<String> {
    if wanted.is::<AlternativeNames>()
        || wanted.is::<SubjectKeyIdentifier>()
        || wanted.is::<AuthorityKey>()
    {
        None
    } else if wanted.is::<BasicConstraints>() {
        let wanted: BasicConstraints = wanted.read()?;
        let granted: BasicConstraints = granted?.read()?;
        let is_shorter = wanted.path_len_constraint > granted.path_len_constraint
            && granted.path_len_constraint.is_some();
        match (wanted.ca, granted.ca) {
            (true, false) => Some("CA:TRUE".into()),
            _ => wanted
                .path_len_constraint
                .filter(|_| is_shorter)
                .map(|length| format!("a path length of {length}")),
        }
    } else if wanted.is::<Purposes>()
        && let Some(Purposes(mut purposes)) = wanted.read()
    {
        let Purposes(given) = granted.and_then(Extension::read).unwrap_or(Purposes(Vec::new()));
        purposes.retain(|one| !given.contains(one));
        let names = Vec::from_iter(purposes.iter().map(purpose_name));
        (!names.is_empty()).then(|| format!("the purpose {}", names.join(" and ")))
    } else if wanted.is::<Policies>()
        && let Some(Policies(mut policies)) = wanted.read()
    {
        let Policies(given) = granted.and_then(Extension::read).unwrap_or(Policies(Vec::new()));
        policies.retain(|one| given.iter().all(|other| other.id != one.id));
        let ids = Vec::from_iter(policies.iter().map(|one| one.id.to_string()));
        (!ids.is_empty()).then(|| format!("the policy {}", ids.join(" and ")))
    } else if wanted.is::<KeyUsage>()
        && let Some(KeyUsage(usages)) = wanted.read()
    {
        let missing = usages - granted?.read::<KeyUsage>()?.0;
        (!missing.is_empty())
            .then(|| format!("the key usage {}", describe::usages(KeyUsage(missing))))
    } else if granted.is_some_and(|granted| granted.value == wanted.value) {
        None
    } else {
        let value = describe::value(wanted).map(|value| format!(" ({value})")).unwrap_or_default();
        Some(format!("the extension '{}'{value}", wanted.id.called(NAMES)))
    }
}
