//! Secret files at rest, in the age format, so that the `age` program opens them too.

mod identities;
mod keyring;
pub mod openssh;
mod passphrase;
mod plugin;
mod protection;
mod recipient;

pub use keyring::Keyring;
pub use passphrase::{Passphrase, Passphrases};
pub use plugin::PluginPrompts;
pub use protection::Protection;
pub(crate) use protection::Sealer;
