//! Reading and writing files as the command line does. The path `-` is standard input or output.
//! This is for the command line only, and no interface here is stable.
//!
//! Every file is written whole or not at all, and no share or key is ever overwritten.

mod erase;
mod exposure;
mod folder;
mod guard;
mod read;
mod reference;
mod staged;
mod write;

pub(crate) use erase::erase;
pub use exposure::on_exposed_secret;
pub(crate) use folder::{make_folder, unusable};
pub(crate) use guard::FileId;
pub use guard::guard_inputs;
pub(crate) use read::{name, parse, parse_large, seekable, within};
pub use read::{open, read, read_text};
pub(crate) use reference::{absolute, refer, resolve};
pub(crate) use staged::{Access, Staged, sync_folder, unwritable};
pub use write::Output;

use super::recognise::SIZE_LIMIT;

fn is_standard_stream(path: &std::path::Path) -> bool {
    path.as_os_str() == "-"
}
