"""The package's build back end: maturin's, with the PKCS #11 module added to the wheel."""

import json
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import *  # noqa: F403

# Maturin finds this folder by the module's name, and installs its `data` at the environment's root.
DATA = Path("biprime._native.data")


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    # With the program, so that both get the dependencies that the extension will use too.
    command = "cargo build --release --locked --lib --message-format=json-render-diagnostics"
    packages = ["--package=biprime-pkcs11", "--package=biprime-cli"]
    built = subprocess.run([*command.split(), *packages], stdout=subprocess.PIPE, check=True)
    reports = [json.loads(line) for line in built.stdout.splitlines()]
    files = [Path(name) for report in reports for name in report.get("filenames", [])]
    shared = (file for file in files if file.suffix in (".so", ".dylib", ".dll"))
    module = next(file for file in shared if "biprime_pkcs11" in file.name)
    try:
        (DATA / "data/lib").mkdir(parents=True, exist_ok=True)
        shutil.copy(module, DATA / "data/lib")
        return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
    finally:
        shutil.rmtree(DATA)
