//! What the benchmarks print with `--json`.

use super::fields::Fields;
use crate::harness::{Scratch, is_full};

#[test]
fn the_quick_benchmarks_keep_their_fields() {
    let scratch = Scratch::new();
    let mut fields = Fields::default();
    fields.run(&scratch, "bench modexp", "--bits 512 --runs 1");
    fields.run(&scratch, "bench ops", "--count 1 --runs 1");
    fields.run(&scratch, "bench sign", "--bits 1024 --runs 1");
    fields.run(&scratch, "bench test", "--bits 512 --runs 1");
    fields.expect_kept("json-bench.txt");
}

#[test]
fn the_slow_benchmarks_keep_their_fields() {
    if !is_full() {
        return;
    }
    let scratch = Scratch::new();
    let mut fields = Fields::default();
    let keygen = "--bits 512 --runs 2";
    fields.run(&scratch, "bench keygen", keygen);
    fields.run(&scratch, "bench keygen --loopback", keygen);
    fields.run(
        &scratch,
        "bench keygen --paper",
        &format!("{keygen} --parties 2 --security passive"),
    );
    fields.run(&scratch, "bench serve", "--bits 1024 --runs 2 --count 50");
    fields.run(&scratch, "bench inbox", "--bits 1024 --runs 1 --count 5");
    fields.run(&scratch, "bench decrypt", "--bits 512 --holders 3 --runs 1");
    fields.run(&scratch, "bench tally", "--bits 512 --count 3");
    fields.run(&scratch, "bench authority", "--count 20 --runs 1");
    fields.run(&scratch, "bench order", "--count 100 --runs 1");
    fields.run(&scratch, "bench powers", "--bits 1024 --latency 0");

    // Its exit status is a verdict, and its subjects include the kernels that this processor has.
    let mut timing = scratch.run("biprime bench timing --bits 1024 --runs 500 --json").json();
    timing.as_object_mut().unwrap().retain(|subject, _| !subject.starts_with("avx"));
    fields.add("bench timing", &timing);
    fields.expect_kept("json-bench-slow.txt");
}
