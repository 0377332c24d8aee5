//! A value of any type, kept as it came.

use der::{Decode, Encode, Length, Reader, Writer};

use crate::error::{Error, ErrorReason, Result};

/// The first byte of an encoding.
pub mod tag {
    pub const BOOLEAN: u8 = 0x01;
    pub const INTEGER: u8 = 0x02;
    pub const NULL: u8 = 0x05;
    pub const OID: u8 = 0x06;
    pub const UTF8: u8 = 0x0c;
    pub const NUMERIC: u8 = 0x12;
    pub const PRINTABLE: u8 = 0x13;
    pub const TELETEX: u8 = 0x14;
    pub const IA5: u8 = 0x16;
    pub const UTC_TIME: u8 = 0x17;
    pub const GENERALIZED_TIME: u8 = 0x18;
    pub const VISIBLE: u8 = 0x1a;
    pub const GENERAL: u8 = 0x1b;
    pub const UNIVERSAL: u8 = 0x1c;
    pub const BMP: u8 = 0x1e;
    pub const SEQUENCE: u8 = 0x30;
    pub const SET: u8 = 0x31;

    /// The bits that mark a value as made of others, and as numbered by its context.
    pub const CONSTRUCTED: u8 = 0x20;
    pub const CONTEXT: u8 = 0x80;
    /// The bits that hold the number. With all of them set, it follows in further bytes.
    pub const NUMBER: u8 = 0x1f;
}

/// Unlike `der::Any`, it takes a UniversalString.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Raw {
    pub tag: u8,
    pub contents: Vec<u8>,
}

impl Raw {
    pub fn new(tag: u8, contents: impl Into<Vec<u8>>) -> Self {
        Self { tag, contents: contents.into() }
    }

    /// The values that it is made of, in the order in which they stand.
    pub fn parts<T: for<'a> Decode<'a, Error = der::Error>>(&self) -> der::Result<Vec<T>> {
        let mut reader = der::SliceReader::new(&self.contents)?;
        std::iter::from_fn(|| (!reader.is_finished()).then(|| T::decode(&mut reader))).collect()
    }

    /// Its text, if it is a well-formed string.
    pub fn text(&self) -> Option<String> {
        let bytes = &self.contents[..];
        match self.tag {
            tag::UTF8 => String::from_utf8(bytes.to_vec()).ok(),
            tag::NUMERIC | tag::PRINTABLE | tag::IA5 | tag::VISIBLE | tag::GENERAL => {
                String::from_utf8(bytes.to_vec()).ok().filter(|text| text.is_ascii())
            }
            // As OpenSSL and Go read it.
            tag::TELETEX => Some(encoding_rs::mem::decode_latin1(bytes).into_owned()),
            tag::BMP => match bytes.as_chunks() {
                (units, []) => units
                    .iter()
                    .map(|&unit| char::from_u32(u16::from_be_bytes(unit).into()))
                    .collect(),
                _ => None,
            },
            tag::UNIVERSAL => match bytes.as_chunks() {
                (units, []) => {
                    units.iter().map(|&unit| char::from_u32(u32::from_be_bytes(unit))).collect()
                }
                _ => None,
            },
            _ => None,
        }
    }
}

impl<'a> Decode<'a> for Raw {
    type Error = der::Error;

    fn decode<R: Reader<'a>>(reader: &mut R) -> der::Result<Self> {
        let tag = reader.read_byte()?;
        if tag & tag::NUMBER == tag::NUMBER {
            return Err(reader.error(der::ErrorKind::TagNumberInvalid));
        }
        let length = Length::decode(reader)?;
        Ok(Self::new(tag, reader.read_slice(length)?))
    }
}

impl Encode for Raw {
    fn encoded_len(&self) -> der::Result<Length> {
        let length = Length::try_from(self.contents.len())?;
        Length::ONE + length.encoded_len()? + length
    }

    fn encode(&self, writer: &mut impl Writer) -> der::Result<()> {
        writer.write_byte(self.tag)?;
        Length::try_from(self.contents.len())?.encode(writer)?;
        writer.write(&self.contents)
    }
}

/// Gives a type its DER, if it keeps its contents as bytes. `$read` makes it from those.
macro_rules! kept_as_it_came {
    ($type:ty, $tag:expr, $field:tt, $read:expr) => {
        impl der::FixedTag for $type {
            const TAG: der::Tag = $tag;
        }

        impl<'a> der::DecodeValue<'a> for $type {
            type Error = der::Error;

            fn decode_value<R: der::Reader<'a>>(
                reader: &mut R,
                header: der::Header,
            ) -> der::Result<Self> {
                $read(reader.read_slice(header.length())?).ok_or_else(|| $tag.value_error().into())
            }
        }

        impl der::EncodeValue for $type {
            fn value_len(&self) -> der::Result<der::Length> {
                self.$field.len().try_into()
            }

            fn encode_value(&self, writer: &mut impl der::Writer) -> der::Result<()> {
                writer.write(&self.$field)
            }
        }
    };
}

pub(super) use kept_as_it_came;

pub fn encode(value: &impl Encode) -> Result<Vec<u8>> {
    value.to_der().map_err(unencodable)
}

pub fn unencodable(cause: der::Error) -> Error {
    ErrorReason::InvalidInput
        .error(format!("this cannot be encoded in DER: {cause}"))
        .caused_by(cause)
}
