//! Checking a request's alternative names against its issuer's name constraints.

use x509_parser::prelude::{
    FromDer, GeneralName, GeneralSubtree, SubjectAlternativeName, TbsCertificate,
};

use crate::error::{ErrorReason, Result};

/// Refuses damaged names, and those that the issuer's own constraints rule out.
pub fn expect_permitted(names: &[u8], issuer: &TbsCertificate) -> Result<()> {
    let parsed = SubjectAlternativeName::from_der(names).ok().filter(|(rest, _)| rest.is_empty());
    let names = parsed.map(|(_, names)| names.general_names).unwrap_or_default();
    let is_damaged = |name: &GeneralName| match name {
        GeneralName::DNSName(text) | GeneralName::RFC822Name(text) | GeneralName::URI(text) => {
            text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic())
        }
        GeneralName::IPAddress(bytes) => ![4, 16].contains(&bytes.len()),
        other => matches!(other, GeneralName::Invalid(..)),
    };
    if names.is_empty() || names.iter().any(is_damaged) {
        return Err(ErrorReason::Damaged.error("the request's alternative names are damaged"));
    }
    let Ok(Some(rules)) = issuer.name_constraints() else { return Ok(()) };
    for name in &names {
        let verdicts = |list: &Option<Vec<GeneralSubtree>>| -> Vec<bool> {
            list.iter().flatten().filter_map(|tree| lies_in(name, &tree.base)).collect()
        };
        let permitted = verdicts(&rules.value.permitted_subtrees);
        if verdicts(&rules.value.excluded_subtrees).contains(&true)
            || !(permitted.is_empty() || permitted.contains(&true))
        {
            return Err(ErrorReason::Forbidden.error(format!(
                "this authority's name constraints rule out {:.300}",
                name.to_string()
            )));
        }
    }
    Ok(())
}

/// Whether `name` lies in `subtree`, if both are of one kind: RFC 5280, section 4.2.1.10.
fn lies_in(name: &GeneralName, subtree: &GeneralName) -> Option<bool> {
    let ends = |text: &str, joint: &str, zone: &str| {
        let joint = if zone.starts_with('.') { "" } else { joint };
        text.eq_ignore_ascii_case(zone)
            || text.to_lowercase().ends_with(&format!("{joint}{}", zone.to_lowercase()))
    };
    match (name, subtree) {
        (GeneralName::DNSName(host), GeneralName::DNSName(zone)) => Some(ends(host, ".", zone)),
        (GeneralName::RFC822Name(mailbox), GeneralName::RFC822Name(zone)) => {
            Some(ends(mailbox, "@", zone))
        }
        (GeneralName::IPAddress(address), GeneralName::IPAddress(network)) => {
            let (base, mask) = network.split_at(network.len() / 2);
            Some(
                address.len() == base.len()
                    && (0..base.len()).all(|i| (address[i] ^ base[i]) & mask[i] == 0),
            )
        }
        _ => None,
    }
}
