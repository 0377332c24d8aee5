/// The first round of a batch.
pub const COMMIT: &str = "commit";
pub const OPEN: &str = "open";
pub const PROOF: &str = "proof";
/// Its messages are empty. Its reply drops those whose opening or proof is false.
pub const VERDICT: &str = "verdict";
