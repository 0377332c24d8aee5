//! Choices that have a fixed name on the command line and in files.

/// Declares an enum whose variants are parsed from, displayed as and stored by their names.
macro_rules! named {
    ($(#[$about:meta])* $type:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug, Default, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $type {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl $type {
            /// The name of every choice.
            pub const NAMES: &[&str] = &[$($name),*];
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(match self { $(Self::$variant => $name,)* })
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::error::Error;

            fn from_str(name: &str) -> $crate::error::Result<Self> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err($crate::named::unknown(name, Self::NAMES)),
                }
            }
        }
    };
}

pub(crate) use named;

use crate::error::{Error, ErrorReason};

pub fn unknown(name: &str, names: &[&str]) -> Error {
    ErrorReason::InvalidInput.error(format!("'{name}' is not one of {}", names.join(", ")))
}
