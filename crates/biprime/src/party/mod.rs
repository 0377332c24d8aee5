//! Who takes part: identities, their public cards, groups, and transports between them.

pub mod address;
pub mod card;
pub mod group;
pub mod identity;
pub mod transport;

pub use card::Card;
pub use group::Group;
pub use identity::Identity;
pub use transport::Transport;
