//! Whether a distinguished name is well formed: RFC 5280, section 4.1.2.4 and appendix A.

use der::Encode;
use der::asn1::PrintableStringRef;

use super::syntax;
use crate::error::{ErrorReason, Result};
use crate::x509::name::{Attribute, DOMAIN_COMPONENT, EMAIL, Name, Syntax};
use crate::x509::raw::tag;

/// UniversalString is one too, but pkilint cannot read a certificate that has it.
const DIRECTORY_STRINGS: [u8; 4] = [tag::UTF8, tag::PRINTABLE, tag::TELETEX, tag::BMP];

pub fn expect_sound(name: &Name) -> Result<()> {
    let of_attributes =
        name.attributes().find_map(|one| Some(format!("{one:.150} {}", fault(one)?)));
    let found = of_attributes.or_else(|| name.parts.iter().find_map(|part| fault_of_part(part)));
    let mut labels = Vec::from_iter(name.values(DOMAIN_COMPONENT));
    labels.reverse();
    let domain = labels.join(".");
    let of_domain = (!labels.is_empty() && (labels.len() == 1 || !syntax::is_host(&domain)))
        .then(|| format!("its DC attributes spell '{domain:.150}', which is no domain"));
    found.or(of_domain).map_or(Ok(()), |fault| Err(ErrorReason::InvalidInput.error(fault)))
}

fn fault(attribute: &Attribute) -> Option<String> {
    let value = &attribute.value;
    let Some(text) = value.text() else { return Some("is no well-formed text".into()) };
    let is_printable = PrintableStringRef::new(&text).is_ok();
    let (syntax, longest) = attribute
        .rule()
        .map_or((Syntax::AsciiOrDirectory, usize::MAX), |rule| (rule.syntax, rule.longest));
    let is_directory = DIRECTORY_STRINGS.contains(&value.tag);
    let wanted_type = match syntax {
        Syntax::Printable | Syntax::Country => {
            (value.tag != tag::PRINTABLE).then_some("a PrintableString")
        }
        Syntax::Ascii => (value.tag != tag::IA5).then_some("an IA5String"),
        Syntax::AsciiOrDirectory if value.tag == tag::IA5 => None,
        _ => (!is_directory).then_some("a UTF8String or a PrintableString"),
    };
    let length = text.chars().count();
    Some(if text.is_empty() {
        "is empty".into()
    } else if syntax == Syntax::Country
        && (length != 2 || !text.bytes().all(|c| c.is_ascii_alphabetic()))
    {
        "is no country's code of two letters, like DE".into()
    } else if length > longest {
        format!("has {length} characters, and {} may have {longest}", attribute.label())
    } else if text.contains(char::is_control) {
        "has a control character".into()
    } else if !is_printable && (value.tag == tag::PRINTABLE || syntax == Syntax::Printable) {
        "is a PrintableString, which may have only letters, digits, spaces and ' ( ) + , - . / : = ?".into()
    } else if attribute.kind == EMAIL && !syntax::is_mailbox(&text) {
        "is no mailbox".into()
    } else {
        format!("must be encoded as {}", wanted_type?)
    })
}

fn fault_of_part(part: &[Attribute]) -> Option<String> {
    let mut kinds = std::collections::BTreeSet::new();
    if let Some(again) = part.iter().find(|one| !kinds.insert(&one.kind)) {
        return Some(format!("one of its parts has {} twice", again.label()));
    }
    let is_sorted = part.iter().map(|one| one.to_der().ok()).is_sorted();
    (!is_sorted).then(|| "the attributes of one of its parts are not in the order of DER".into())
}
