//! How a server is told to reload or to stop.

/// Waits for each request to reload, and ends with one to stop.
#[cfg(unix)]
pub fn reloads() -> std::io::Result<impl Iterator<Item = ()>> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    Ok(std::iter::from_fn(move || signals.forever().next().filter(|&one| one == SIGHUP).map(drop)))
}

#[cfg(not(unix))]
pub fn reloads() -> std::result::Result<impl Iterator<Item = ()>, ctrlc::Error> {
    let (stop, stopped) = std::sync::mpsc::channel();
    ctrlc::set_handler(move || _ = stop.send(()))?;
    Ok(std::iter::from_fn(move || stopped.recv().ok().and(None)))
}
