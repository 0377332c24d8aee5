//! What is checked before a holder is asked: all that would make a verifier refuse a certificate.
//!
//! The checks read the finished body, so they hold whatever option or request put a value there.

mod constraints;
pub mod general_name;
pub mod issuer;
pub mod key;
pub mod subject;
pub mod syntax;

use crate::error::{ErrorReason, Result};
use crate::x509::describe::Shown;
use crate::x509::extensions::{
    AlternativeNames, CrlLocations, Locations, NameConstraints, PointName,
};
use crate::x509::general_name::{GeneralName, list};
use crate::x509::structures::CertificateBody;

/// Checks all that does not depend on the issuer. The subject of an authority that exists already
/// `is_inherited`, and its faults are only noticed.
pub fn expect_sound(
    body: &CertificateBody,
    is_inherited: bool,
    notices: &mut Vec<String>,
) -> Result<()> {
    match subject::expect_sound(&body.subject) {
        Err(fault) if is_inherited => {
            notices.push(format!("the subject must stay as it is, but {fault}"))
        }
        checked => checked.map_err(|fault| fault.about("the subject"))?,
    }
    let mut names = body.find::<AlternativeNames>()?.map(|names| names.0).unwrap_or_default();
    if body.subject.parts.is_empty() && (names.is_empty() || body.is_authority()) {
        return Err(ErrorReason::InvalidInput.error("the request has no subject"));
    }
    names.iter().try_for_each(general_name::expect_name)?;
    if let Some(rules) = body.find::<NameConstraints>()?.filter(|_| !is_inherited) {
        rules.permitted().chain(rules.excluded()).try_for_each(general_name::expect_subtree)?;
    }

    let mut shown = Shown::default();
    shown.extensions(body.extensions());
    if let Some(fault) = shown.unshown.first() {
        return Err(
            ErrorReason::Unsupported.error(format!("no holder could be shown this: {fault}"))
        );
    }

    let points = body.find::<CrlLocations>()?.into_iter().flat_map(|points| points.0);
    names.extend(points.flat_map(|point| {
        let PointName::Full(names) = point.name;
        names
    }));
    names.extend(body.find::<Locations>()?.into_iter().flat_map(|all| all.0).map(|one| one.name));
    if let Some(rules) = body.find::<NameConstraints>()? {
        let zone = |base: &GeneralName| match base {
            GeneralName::Dns(text) | GeneralName::Email(text) | GeneralName::Uri(text)
                if !text.is_empty() =>
            {
                Some(GeneralName::Dns(text.rsplit('@').next()?.trim_start_matches('.').into()))
            }
            _ => None,
        };
        names.extend(rules.permitted().chain(rules.excluded()).filter_map(zone));
    }
    let unusual: Vec<&GeneralName> =
        names.iter().filter(|name| general_name::is_unusual(name)).take(5).collect();
    if !unusual.is_empty() {
        notices.push(format!(
            "verifiers accept {}, but a linter that takes only plain names of the public web does not",
            list(unusual)
        ));
    }
    Ok(())
}
