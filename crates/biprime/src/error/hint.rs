//! Advice on what to do, in words that each front end completes with its own names for options.

use std::borrow::Cow;
use std::fmt;

/// What a user can do about an error or a caution. It is displayed without naming any option.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Hint {
    /// `[name]` or `[name=value]` marks where a front end names a setting. No user's text is in it.
    template: Cow<'static, str>,
}

/// An option that a [`Hint`] advises to set.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Setting<'a> {
    /// In snake case, such as `insecure_size`.
    pub name: &'a str,
    /// The value that is advised, if one is.
    pub value: Option<&'a str>,
}

impl Hint {
    pub(crate) fn new(template: impl Into<Cow<'static, str>>) -> Self {
        Self { template: template.into() }
    }

    /// The options that it is about.
    pub fn settings(&self) -> impl Iterator<Item = Setting<'_>> {
        self.marked().map(|(setting, _)| setting)
    }

    /// `message` and then this hint, with each setting called what `name` gives for it, if anything.
    pub fn after(&self, message: &str, name: impl Fn(Setting) -> Option<String>) -> String {
        let is_sentence = self.template.starts_with(char::is_uppercase);
        format!("{message}{} {}", if is_sentence { '.' } else { ';' }, self.worded(name))
    }

    /// This hint, with each setting called what `name` gives for it, if anything.
    pub fn worded(&self, name: impl Fn(Setting) -> Option<String>) -> String {
        let mut text = self.template.split('[').next().unwrap_or_default().to_owned();
        let mut joint = "with";
        for (setting, rest) in self.marked() {
            if let Some(name) = name(setting) {
                text += &format!(" {joint} {name}");
                joint = "and";
            }
            if !rest.is_empty() {
                text += rest;
                joint = "with";
            }
        }
        text
    }

    /// Each setting, and the text up to the next.
    fn marked(&self) -> impl Iterator<Item = (Setting<'_>, &str)> {
        self.template.split('[').skip(1).filter_map(|part| {
            let (mark, rest) = part.split_once(']')?;
            let setting = match mark.split_once('=') {
                Some((name, value)) => Setting { name, value: Some(value) },
                None => Setting { name: mark, value: None },
            };
            Some((setting, rest))
        })
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.worded(|_| None))
    }
}
