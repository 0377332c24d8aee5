//! The library's hints, completed with the command line's flags.

use biprime::{Error, Setting};

/// The whole text of `error`.
pub fn explain(error: &Error) -> String {
    error.explain(flag)
}

/// How the command line sets `setting`.
pub fn flag(setting: Setting) -> Option<String> {
    let name = setting.name.replace('_', "-");
    Some(match (setting.name, setting.value) {
        ("passphrase", _) => "--passphrase-file or BIPRIME_PASSPHRASE".into(),
        ("header", _) => "--header or --no-header".into(),
        (_, Some(value)) => format!("--{name} {value}"),
        (_, None) => format!("--{name}"),
    })
}
