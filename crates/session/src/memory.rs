//! What Linux tells of a process's memory.

/// The bytes that `process` has resident.
pub fn resident(process: u32) -> Option<u64> {
    status(process, "VmRSS:")
}

/// The most that this process has had resident.
pub fn peak() -> Option<u64> {
    status(std::process::id(), "VmHWM:")
}

fn status(process: u32, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"))?;
    Some(1024 * kibibytes.trim().parse::<u64>().ok()?)
}
