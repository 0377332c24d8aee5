"""Ceremonies, and the three ways to reach a quorum."""

import json
import pickle
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import KEYS, NAMES, each, run
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding

import biprime

SMALL = {"bits": 1024, "insecure_size": True}


def verify(record, signature, message=b"hello"):
    record.public_key().verify(signature, message, padding.PKCS1v15(), hashes.SHA256())


def test_the_manual_can_be_followed():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert names["total"] == 49.5 and names["above"].tolist() == [False, True, True]


def test_the_stubs_are_true():
    run(f"{sys.executable} -m mypy.stubtest biprime._native")


def test_a_local_key_is_saved_encrypted_and_openssl_accepts_it():
    lines = []
    key = biprime.generate_local(4, 2, security="passive", progress=lines.append, **SMALL)
    assert (key.record.parties, key.record.quorum, key.record.bits) == (4, 2, 1024)
    assert lines[0].startswith("searching")
    run("age-keygen -o age.key")
    key.save("keys", recipients=[run("age-keygen -y age.key").strip()])
    files = ["keys/party-2.share", "keys/party-4.share"]
    with pytest.raises(biprime.InputError, match="party-2.share"):
        biprime.Quorum.from_shares(files)
    quorum = biprime.Quorum.from_shares(files, age_identity="age.key")
    Path("signature").write_bytes(quorum.sign(b"hello"))
    run("printf hello | openssl dgst -sha256 -verify keys/public.pem -signature signature")
    verify(key.record, biprime.Quorum.from_shares(quorum.reshare_local(3).shares).sign(b"hello"))


def test_a_group_makes_and_refreshes_a_key(members):
    with pytest.raises(biprime.InputError, match="no_encrypt"):
        members[0].generate("alice", **SMALL)
    made = each(lambda n: members[n].generate(NAMES[n], no_encrypt=True, **SMALL), range(3))
    assert made[0].record == made[2].record and Path("bob/party-2.share") in made[1].files
    again = each(
        lambda n: members[n].reshare(f"new{n}", made[n].shares[0], no_encrypt=True), range(3)
    )
    quorum = biprime.Quorum.from_shares(again[0].shares + again[2].shares)
    assert quorum.record.epoch == 2
    verify(made[0].record, quorum.sign(b"hello"))


def test_an_exception_carries_the_culprit(members):
    def attempt(name):
        member = biprime.Member("group.toml", f"{name}.identity", timeout=2)
        with pytest.raises(biprime.PartyAbsent, match="bob") as raised:
            member.generate(name, no_encrypt=True, **SMALL)
        return pickle.loads(pickle.dumps(raised.value))

    assert 2 in [error.culprit for error in each(attempt, ["alice", "carol"])]


def test_by_files_with_the_command_as_one_holder():
    record = biprime.KeyRecord.load(KEYS / "key.json")
    biprime.Request.sign(record, b"hello", "greeting").save("job.request")
    request = biprime.Request.load("job.request")
    assert any("greeting" in value for _, value in request.describe())
    run(f"biprime approve job.request --share {KEYS}/party-1.share --out 1.partial --yes")
    share = biprime.Share.load(KEYS / "party-2.share")
    stray = biprime.Request.token(record, json.dumps({"sub": "x"})).approve(share)
    with pytest.warns(match="another request"):
        verify(record, request.combine(record, [stray, "1.partial", request.approve(share)]))
    weak = biprime.Request.sign(record, b"hello", hash="sha1")
    with pytest.raises(biprime.InputError, match="SHA-1"):
        weak.approve(share)
    assert weak.approve(share, allow_sha1=True).party == 2
    request.approve(share, long_proof=True).save("long.partial")
    assert Path("long.partial").stat().st_size > 10 * Path("1.partial").stat().st_size
    verify(record, request.combine(record, ["1.partial", "long.partial"]))


def test_a_decryption_by_files_finds_its_reply_key():
    key = biprime.generate_local(usage="decrypt", security="passive", **SMALL)
    oaep = padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), None)
    request = biprime.Request.decrypt(key.record, key.public_key().encrypt(b"secret", oaep))
    request.save("job.request")
    with pytest.raises(biprime.InputError, match="saved already"):
        request.save("copy.request")
    for share in key.shares[1:]:
        request.approve(share).save(f"{share.party}.partial")
    loaded = biprime.Request.load("job.request")
    assert loaded.combine(key.record, ["2.partial", "3.partial"]) == b"secret"


def test_online_without_one_server(members):
    biprime.new_identity("app", "app")
    files = f"--group group.toml --key {KEYS}/key.json --identity app.identity"
    run(f"biprime client new {files} --out c.toml")
    serve = "biprime serve --group group.toml --allow app.card".split()
    servers = [
        subprocess.Popen(
            [*serve, f"--identity={NAMES[n]}.identity", f"--share={KEYS}/party-{n + 1}.share"],
            stderr=subprocess.PIPE,
        )
        for n in (0, 2)
    ]
    try:
        assert all(b"serving" in server.stderr.readline() for server in servers)
        quorum = biprime.Quorum.from_service("c.toml")
        for signature in each(quorum.sign, [b"hello"] * 4):
            verify(quorum.record, signature)
        assert [error.culprit for error in quorum.troubles()] == [2]
    finally:
        for server in servers:
            server.send_signal(signal.SIGINT)
            server.communicate()
    assert [server.returncode for server in servers] == [0, 0]


@pytest.mark.parametrize(
    "call",
    [
        "generate_local(15, 8, 4096, security='passive', progress=say)",
        "Member('group.toml', 'alice.identity').generate('k', no_encrypt=True, progress=say)",
    ],
)
def test_ctrl_c_is_honoured(members, call):
    script = f"from biprime import *; say = lambda line: print(line, flush=True); {call}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A job in the background inherits that interrupts are ignored.
    heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with subprocess.Popen([sys.executable, "-c", f"{heed}; {script}"], **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith(b"KeyboardInterrupt\n")


def test_wrong_arguments_are_named(quorum):
    for error, words, call in [
        (TypeError, "'usge'", lambda: biprime.generate_local(usge="sign")),
        (TypeError, "'usage'", lambda: biprime.generate_local(usage=1)),
        (biprime.InputError, "sign, decrypt", lambda: biprime.generate_local(usage="x")),
        (biprime.InputError, "512", lambda: biprime.generate_local(bits=512)),
        (biprime.InputError, "none.share", lambda: biprime.Quorum.from_shares(["none.share"])),
        (biprime.Rejected, "signature", lambda: quorum.record.verify(b"a", quorum.sign(b"b"))),
        (ZeroDivisionError, "zero", lambda: biprime.generate_local(progress=lambda _: 1 // 0)),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_an_error_has_a_reason_and_a_hint_in_pythons_words():
    with pytest.raises(biprime.InputError) as caught:
        biprime.generate_local(bits=1024)
    assert caught.value.reason == "insecure_size"
    assert caught.value.hint == "for a trial, allow that with insecure_size=True"
    assert str(caught.value).endswith(caught.value.hint)
