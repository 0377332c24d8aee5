#!/usr/bin/env python3
"""sabotage.py [WORD...]: puts in faults that cargo-mutants does not make, such as a check that is
taken out or a mask that is too short. Each must fail the tests that are named beside it."""

import re
import subprocess
import sys
from typing import NamedTuple

from weaving import TREE, write_tree


class Fault(NamedTuple):
    name: str
    file: str
    old: str
    new: str
    package: str
    tests: str


FAULTS = [
    Fault(
        "TLS accepts any signature",
        "net/src/tls.rs",
        "verify_tls13_signature_with_raw_key(message, &key, signature, &self.algorithms)",
        "Ok(HandshakeSignatureValid::assertion())",
        "net",
        "impostors",
    ),
    Fault(
        "OAEP ignores its first byte",
        "threshold/src/oaep.rs",
        "padded[0].ct_eq(&0) & ",
        "",
        "threshold",
        "oaep",
    ),
    Fault(
        "OAEP ignores its filler",
        "threshold/src/oaep.rs",
        "!is_filler | is_zero | is_one",
        "Choice::TRUE",
        "threshold",
        "oaep",
    ),
    Fault(
        "a long proof's nonces are short",
        "threshold/src/proof.rs",
        "statement.response_bits - 1",
        "statement.response_bits - 41",
        "threshold",
        "every_nonce",
    ),
    Fault(
        "a short proof's nonce is short",
        "threshold/src/short_proof.rs",
        "self.response_bits() - 1",
        "self.response_bits() - 41",
        "threshold",
        "every_nonce",
    ),
    Fault(
        "verification does not settle",
        "mpc/src/verify.rs",
        'self.settle(&session.step("settle"), &all).await?;',
        "",
        "mpc",
        "no_schedule",
    ),
    Fault(
        "candidates are not settled",
        "mpc/src/screen.rs",
        'self.settle(&session.step("settle"), &Vec::from_iter(history.receipts())).await?;',
        "",
        "mpc",
        "no_schedule",
    ),
    Fault(
        "the filter's commitments are not confirmed",
        "keygen/src/quick_filter.rs",
        'session.step("confirm").confirm_broadcasts().await?;',
        "",
        "keygen",
        "no_schedule",
    ),
    Fault(
        "a handover ends before all have checked",
        "keygen/src/reshare.rs",
        'session.step("checked").barrier().await?;',
        "",
        "keygen",
        "a_dealer_that_lies",
    ),
    Fault(
        "a ceremony keeps its seed",
        "keygen/src/ceremony.rs",
        "session.forget_randomness();",
        "",
        "keygen",
        "honest_majority",
    ),
    Fault(
        "a ceremony opens d",
        "keygen/src/exponent.rs",
        "let excess = ",
        'engine.open(&session.step("d"), d).await?; let excess = ',
        "keygen",
        "honest_majority",
    ),
    Fault(
        "two parties skip the gcd test",
        "keygen/src/two_party/honesty.rs",
        " || gcd.sigma.jacobi_vartime(modulus) == 0",
        "",
        "keygen",
        "the_gcd_test",
    ),
    Fault(
        "two parties' challenges are known",
        "keygen/src/two_party/powers.rs",
        'session.step("challenges").toss().await?',
        "biprime_math::Seed::from_bytes([0; 32])",
        "keygen",
        "coin_toss",
    ),
    Fault(
        "files are named before all are written",
        "biprime/src/ceremony/saving.rs",
        'session.step("written").barrier().await?;',
        "",
        "",
        "no_schedule",
    ),
    Fault(
        "s + N is a signature",
        "biprime/src/key/public.rs",
        "signature >= self.0.modulus || ",
        "",
        "cli",
        "plus_the_modulus",
    ),
]


def failing_tests(fault: Fault) -> list[str]:
    path = TREE / "crates" / fault.file
    original = path.read_text()
    if original.count(fault.old) != 1:
        sys.exit(f"{fault.file} no longer has the code for: {fault.name}")
    package = f"biprime-{fault.package}".rstrip("-")
    test = ["cargo", "test", "--quiet", "--package", package, "--lib", "--tests"]
    try:
        path.write_text(original.replace(fault.old, fault.new))
        report = subprocess.run([*test, fault.tests], cwd=TREE, capture_output=True, text=True)
        if "test result:" not in report.stdout:
            sys.exit(f"{report.stderr}\nno test ran with the fault: {fault.name}")
        return re.findall(r"^---- (\S+) stdout ----$", report.stdout, re.MULTILINE)
    finally:
        path.write_text(original)


def main(words: list[str]) -> bool:
    write_tree([])
    are_all_caught = True
    for fault in FAULTS:
        if not words or any(word in fault.name or word in fault.file for word in words):
            failing = failing_tests(fault)
            print(f"{fault.name}: {', '.join(failing) or 'MISSED'}", flush=True)
            are_all_caught &= bool(failing)
    return are_all_caught


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
