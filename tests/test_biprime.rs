use openssl::bn::BigNum;

use crate::harness::Scratch;

/// A random prime that is `residue` modulo 4, with its top two bits set.
fn prime(bits: i32, residue: u64) -> BigNum {
    let draw = || {
        let mut prime = BigNum::new().unwrap();
        prime.generate_prime(bits, false, None, None).unwrap();
        prime
    };
    std::iter::repeat_with(draw).find(|prime| prime.mod_word(4).unwrap() == residue).unwrap()
}

#[test]
fn the_status_and_the_report_give_the_answer() {
    let scratch = Scratch::new();
    let (p, q, composite) = (prime(1024, 3), prime(1024, 3), &prime(512, 3) * &prime(512, 1));
    for (options, iterations) in
        [("", 64), ("--iterations 7 --parties 5", 7), ("--test boneh-franklin", 128)]
    {
        let test = format!("biprime test-biprime --local --json {options} --p {p} --q");
        let report = scratch.run(&format!("{test} {q}")).expect(0, &[]).json();
        assert_eq!((&report["biprime"], &report["iterations"]), (&true.into(), &iterations.into()));
        for field in ["rounds", "multiplications", "bytes_sent", "seconds"] {
            assert!(report[field].as_f64().unwrap() > 0.0, "{field}");
        }
        assert_eq!(
            scratch.run(&format!("{test} {composite}")).expect(1, &[]).json()["biprime"],
            false
        );
        scratch.run(&format!("{test} {p}")).expect(1, &[]);
    }
}

#[test]
fn unfit_factors_are_refused() {
    let scratch = Scratch::new();
    for (options, cause) in [
        ("--p 19 --q 29", "q must be 3 modulo 4"),
        ("--p 0 --q 3", "p must be 3 modulo 4"),
        ("--p 19 --q 43", "equally long"),
        ("--p 0x13 --q 23", "decimal digits"),
        ("--p '' --q 23", "decimal digits"),
        (&format!("--p 19 --q {}", "9".repeat(1300)), "the limit is 4096"),
        (&format!("--p 19 --q {}", "9".repeat(100_000)), "the limit is 4096"),
        ("--p 19 --q 23 --iterations 0", "from 1 to 1024"),
        ("--p 19 --q 23 --parties 2", "parties"),
    ] {
        scratch.refused(&format!("biprime test-biprime --local {options}"), &[cause]);
    }
}
