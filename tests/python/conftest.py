import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import biprime

# A copy, since holders keep their journals beside their shares.
FOLDER = tempfile.TemporaryDirectory()
KEYS = shutil.copytree(Path(__file__).parent.parent / "fixtures/key-v1", Path(FOLDER.name, "keys"))
NAMES = ["alice", "bob", "carol"]


def free_address():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{listener.getsockname()[1]}"


def each(work, items):
    """Parties in threads, which can only finish if the interpreter's lock is released."""
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(work, items))


def run(command):
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def quorum():
    return biprime.Quorum.from_shares([KEYS / "party-1.share", KEYS / "party-3.share"])


@pytest.fixture
def members():
    for name in NAMES:
        biprime.new_identity(name, name, free_address())
    biprime.new_group([f"{name}.card" for name in NAMES], "group.toml")
    return [biprime.Member("group.toml", f"{name}.identity", timeout=60) for name in NAMES]
