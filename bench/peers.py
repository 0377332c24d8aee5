"""Other people's programs, each installed from its registry into an environment of its own."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from measure import PROJECT

BENCH = PROJECT / "bench"


class PeerMissing(Exception):
    """A peer could not be installed or run."""


def output(*command: str | Path, folder: Path = PROJECT) -> str:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
    except (OSError, subprocess.TimeoutExpired) as cause:
        raise PeerMissing(f"{command[0]}: {cause}") from cause
    if done.returncode != 0:
        raise PeerMissing(f"{command[0]}: {done.stderr[-1000:]}")
    return done.stdout


def drive(driver: str, packages: list[str], *options: str) -> Any:
    environment = PROJECT / "target/peers" / driver.split("_")[0]
    python = environment / "bin/python"
    if not python.exists():
        output(sys.executable, "-m", "venv", environment)
    output(python, "-m", "pip", "install", "--no-compile", *packages)
    return json.loads(output(python, BENCH / "drivers" / driver, *options).splitlines()[-1])


def spu_microseconds() -> Any:
    return drive("spu_ops.py", ["spu==0.9.5"])


def mpyc_microseconds() -> Any:
    return drive("mpyc_ops.py", ["mpyc==0.11", "gmpy2", "numpy"], "-M3", "--no-log")


def spu_sort_seconds(count: int) -> float:
    return float(drive("spu_sort.py", ["spu==0.9.5"], str(count)))


def mpyc_median_seconds(count: int) -> float:
    packages = ["mpyc==0.11", "gmpy2", "numpy"]
    return float(drive("mpyc_median.py", packages, str(count), "-M3", "--no-log"))


def tno_candidate_ms() -> Any:
    keygen = "tno.mpc.protocols.distributed_keygen[gmpy]==4.3.*"
    return drive("tno_keys.py", [keygen, "tno.mpc.encryption_schemes.utils==0.12.3"])


def circl_partial_ms() -> Any:
    return json.loads(output("go", "run", ".", folder=BENCH / "circl"))
