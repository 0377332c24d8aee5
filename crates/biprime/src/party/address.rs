//! Where a party listens.

use std::net::SocketAddr;

use crate::error::{ErrorReason, Result};

/// Accepts a host name, an IPv4 address or a bracketed IPv6 address, with a port.
pub(crate) fn check_address(address: &str) -> Result<()> {
    let is_name = |host: &str| {
        (1..=253).contains(&host.len())
            && host.bytes().all(|c| c.is_ascii_alphanumeric() || b".-_".contains(&c))
    };
    let has_port = |port: &str| {
        port.bytes().all(|c| c.is_ascii_digit()) && port.parse::<u16>().is_ok_and(|port| port > 0)
    };
    match address.rsplit_once(':') {
        Some((host, port))
            if has_port(port) && (is_name(host) || address.parse::<SocketAddr>().is_ok()) =>
        {
            Ok(())
        }
        _ => Err(ErrorReason::InvalidInput.error(format!(
            "'{address:.80}' is no host and port; write it like host.example:7001, 192.0.2.1:7001 or [2001:db8::1]:7001"
        ))),
    }
}
