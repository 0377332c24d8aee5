//! Secret files at rest, in the age format, so that the `age` program opens them too.

mod identities;
mod keyring;
mod passphrase;
mod plugin;
mod protection;
mod recipient;

pub use keyring::Keyring;
pub use passphrase::Passphrase;
pub use plugin::PluginPrompts;
pub use protection::Protection;
pub(crate) use protection::Sealer;

use crate::files::text;

const ARMOR: &str = "-----BEGIN AGE ENCRYPTED FILE-----";

pub(crate) fn is_encrypted(bytes: &[u8]) -> bool {
    bytes.starts_with(b"age-encryption.org/") || text::decode(bytes).trim_start().starts_with(ARMOR)
}
