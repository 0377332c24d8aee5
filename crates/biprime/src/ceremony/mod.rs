//! Where shares come from: distributed key generation, import, and handovers.

mod attempts;
pub mod biprimality;
mod folder;
mod generate;
pub mod handover;
mod holders;
mod import;
mod new_key;
pub mod options;
pub(crate) mod plan;
mod receipt;
pub mod record;
mod saving;

pub use folder::KeyFolder;
pub use handover::{Handover, HandoverReview, Retirement, retire};
pub use import::import;
pub use new_key::NewKey;
pub use options::KeyOptions;
pub use record::CeremonyRecord;
