//! Typed messages. The receiver says what shape it expects, and nothing else is accepted.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use biprime_math::{Nat, Seed, Vector};

/// The bytes of a message. They may be secret, so they are wiped on drop.
#[derive(Clone, Default)]
pub struct Payload(pub Vec<u8>);

impl Deref for Payload {
    type Target = Vec<u8>;
    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for Payload {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        biprime_math::wipe(&mut self.0);
    }
}

/// A payload on its way. The frames of one broadcast share theirs, until one is changed.
#[derive(Clone, Default)]
pub struct SharedPayload(Arc<Payload>);

impl From<Payload> for SharedPayload {
    fn from(payload: Payload) -> Self {
        Self(Arc::new(payload))
    }
}

impl From<SharedPayload> for Payload {
    fn from(shared: SharedPayload) -> Self {
        Arc::unwrap_or_clone(shared.0)
    }
}

impl Deref for SharedPayload {
    type Target = Vec<u8>;
    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for SharedPayload {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut Arc::make_mut(&mut self.0).0
    }
}

/// A value that can be sent.
pub trait Message: Sized + Send + Sync {
    /// What the receiver knows of the value beforehand, from its own parameters.
    type Shape<'a>: Copy + Send + Sync;

    /// The one encoding of this value.
    fn encode(&self) -> Payload;

    /// The value, or what is wrong with `bytes`.
    fn decode(bytes: &[u8], shape: Self::Shape<'_>) -> Result<Self, &'static str>;
}

pub(crate) const WRONG_LENGTH: &str = "it has the wrong length";

/// The shape of a [`Vector`].
#[derive(Clone, Copy)]
pub struct Numbers<'a> {
    /// How many there are.
    pub len: usize,
    /// All are below this, and exactly as wide.
    pub below: &'a Nat,
}

impl Message for Vector {
    type Shape<'a> = Numbers<'a>;

    fn encode(&self) -> Payload {
        Payload(self.to_le_bytes())
    }

    fn decode(bytes: &[u8], shape: Numbers) -> Result<Self, &'static str> {
        let vector = Self::from_le_bytes(shape.below.width(), bytes);
        let vector = vector.filter(|vector| vector.len() == shape.len).ok_or(WRONG_LENGTH)?;
        vector.is_below(shape.below).then_some(vector).ok_or("a number is out of range")
    }
}

impl<const LENGTH: usize> Message for [u8; LENGTH] {
    type Shape<'a> = ();

    fn encode(&self) -> Payload {
        Payload(self.to_vec())
    }

    fn decode(bytes: &[u8], (): ()) -> Result<Self, &'static str> {
        bytes.try_into().map_err(|_| WRONG_LENGTH)
    }
}

/// Its shape is how many there are.
impl<const LENGTH: usize> Message for Vec<[u8; LENGTH]> {
    type Shape<'a> = usize;

    fn encode(&self) -> Payload {
        Payload(self.as_flattened().to_vec())
    }

    fn decode(bytes: &[u8], count: usize) -> Result<Self, &'static str> {
        (bytes.len() == count * LENGTH).then(|| bytes.as_chunks().0.to_vec()).ok_or(WRONG_LENGTH)
    }
}

/// Its shape is how many there are.
impl Message for Vec<bool> {
    type Shape<'a> = usize;

    fn encode(&self) -> Payload {
        Payload(self.iter().map(|&flag| u8::from(flag)).collect())
    }

    fn decode(bytes: &[u8], count: usize) -> Result<Self, &'static str> {
        let flag = |&byte: &u8| (byte < 2).then_some(byte == 1).ok_or("a flag is out of range");
        if bytes.len() == count { bytes.iter().map(flag).collect() } else { Err(WRONG_LENGTH) }
    }
}

impl Message for Seed {
    type Shape<'a> = ();

    fn encode(&self) -> Payload {
        self.as_bytes().encode()
    }

    fn decode(bytes: &[u8], (): ()) -> Result<Self, &'static str> {
        Message::decode(bytes, ()).map(Self::from_bytes)
    }
}
