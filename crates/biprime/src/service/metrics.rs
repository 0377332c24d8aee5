//! Counters, in the text format of Prometheus.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Mutex;

use biprime_session::{lock, memory};

/// Each family's name, type and help.
const FAMILIES: [(&str, &str, &str); 9] = [
    (RESPONSES, "counter", "Responses, by client and HTTP status"),
    (PARTIALS, "counter", "Partials given out, by key"),
    (SECONDS, "counter", "Time from reading a request to its partial"),
    (BATCHES, "counter", "Batches of partials that were computed together"),
    (TURNED_AWAY, "counter", "Connections of strangers, and those over a limit"),
    (RELOADS, "counter", "Times that shares and policy were replaced"),
    (SHARES, "gauge", "Shares that are served"),
    (HEALTHY, "gauge", "1, unless the audit log cannot be written or its disk has stalled"),
    (MEMORY, "gauge", "Resident memory"),
];

pub const RESPONSES: &str = "biprime_responses_total";
pub const PARTIALS: &str = "biprime_partials_total";
pub const SECONDS: &str = "biprime_partial_seconds_total";
pub const BATCHES: &str = "biprime_batches_total";
pub const TURNED_AWAY: &str = "biprime_connections_refused_total";
pub const RELOADS: &str = "biprime_reloads_total";
pub const SHARES: &str = "biprime_shares";
pub const HEALTHY: &str = "biprime_healthy";
const MEMORY: &str = "process_resident_memory_bytes";

/// No label comes from a request, so there are only as many as clients and keys.
#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<(&'static str, String), f64>>);

impl Metrics {
    pub fn add(&self, family: &'static str, labels: &[(&str, &str)], amount: f64) {
        let label = |(name, value): &(&str, &str)| {
            format!("{name}=\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
        };
        let labels = labels.iter().map(label).collect::<Vec<_>>().join(",");
        *lock(&self.0).entry((family, labels)).or_default() += amount;
    }

    /// All counters, and these `gauges`.
    pub fn render(&self, gauges: &[(&'static str, f64)]) -> String {
        let mut values = lock(&self.0).clone();
        let memory = memory::resident(std::process::id()).map(|bytes| (MEMORY, bytes as f64));
        values.extend(
            gauges.iter().chain(&memory).map(|&(family, value)| ((family, String::new()), value)),
        );
        let mut text = String::new();
        for (family, kind, help) in FAMILIES {
            _ = writeln!(text, "# HELP {family} {help}\n# TYPE {family} {kind}");
            for ((_, labels), value) in values.iter().filter(|((name, _), _)| *name == family) {
                let labels =
                    if labels.is_empty() { String::new() } else { format!("{{{labels}}}") };
                _ = writeln!(text, "{family}{labels} {value}");
            }
        }
        text
    }
}
