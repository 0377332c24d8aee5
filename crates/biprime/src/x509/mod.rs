//! Certificates, CRLs and certificate requests: RFC 5280 and RFC 2986.
//!
//! `der` does the encoding, and `x509-cert` lends its types where they lose nothing. Its names,
//! identifiers and serial numbers would: it sorts a name anew, which a verifier may compare as bytes,
//! and it refuses identifiers under 2.25 and 2.999.

pub mod chain;
pub mod describe;
pub mod extensions;
pub mod general_name;
pub mod name;
pub mod oid;
pub mod raw;
pub mod resemblance;
pub mod serial;
pub mod signature;
pub mod structures;
pub mod subject_key;
