"""`relock` and plugins, against the `age` program."""

import getpass
import os
import shutil
from pathlib import Path

import pytest
from conftest import KEYS, run

import biprime

PLAIN = (KEYS / "party-1.share").read_text()


@pytest.fixture
def share():
    return Path(shutil.copy(KEYS / "party-1.share", "share"))


def test_a_file_is_replaced_only_once_the_new_one_opens(share):
    run("ssh-keygen -q -t ed25519 -N '' -f key")
    recipients = [Path("key.pub").read_text()]
    biprime.relock(share, new_passphrase="open")
    locked = share.read_bytes()
    with pytest.raises(biprime.Error, match="left as it was"):
        biprime.relock(share, passphrase="open", recipients=recipients)
    with pytest.raises(biprime.Error, match="give one of new_passphrase"):
        biprime.relock(share, passphrase="open")
    assert share.read_bytes() == locked

    biprime.relock(share, passphrase="open", recipients=recipients, age_identity="key")
    assert run("age -d -i key share") == PLAIN
    biprime.relock(share, age_identity=["key"], no_encrypt=True)
    assert share.read_text() == PLAIN


def test_a_plugin_asks_for_its_pin_through_getpass(share, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(Path(__file__).parents[1] / "plugin"), prepend=os.pathsep)
    monkeypatch.setenv("MOCK", "pin")
    monkeypatch.setattr(getpass, "getpass", lambda question: "1234")
    Path("token").write_text("AGE-PLUGIN-MOCK-1HARDWAREAWQWLT")
    biprime.relock(share, recipients=["age1mock1hardwarextcegj"], age_identity="token")
    assert "touch the key" in capsys.readouterr().err
    assert run("MOCK= age -d -i token share") == PLAIN
