import json
import shutil
import signal
import subprocess
import sys
import threading
import time

import jwt
import pytest
from conftest import KEYS, run

import biprime


@pytest.fixture
def shares():
    shutil.copytree(KEYS, "keys")
    return [biprime.Share.load(f"keys/party-{number}.share") for number in (1, 2, 3)]


@pytest.fixture
def willing_holders(shares):
    done = threading.Event()

    def approve_all():
        inbox = biprime.Inbox("box")
        while not done.wait(0.05):
            for share in shares[:2]:
                for request in inbox.unanswered(share):
                    inbox.approve(request, share)

    thread = threading.Thread(target=approve_all)
    thread.start()
    yield
    done.set()
    thread.join()


def test_pyjwt_takes_a_token_through_an_inbox_against_our_own_key_set(shares, willing_holders):
    record = shares[0].record
    quorum = biprime.Quorum.from_inbox("box", record, note="a token", timeout=60)
    request = biprime.Request.token(record, '{"sub": "a"}', "PS256", header='{"x5t": "b"}')
    token = quorum.perform(request).decode().strip()
    keys = jwt.PyJWKSet.from_dict(json.loads(record.export_public("jwks", algorithm="PS256")))
    header = jwt.get_unverified_header(token)
    assert jwt.decode(token, keys[header["kid"]]) == {"sub": "a"}
    assert header["x5t"] == "b"

    run("biprime client new --inbox box --key keys/key.json --out client.toml")
    record.verify(b"m", biprime.Quorum.from_service("client.toml").sign(b"m"))


def test_python_and_the_command_share_an_inbox(shares):
    record = shares[0].record
    biprime.new_identity("ci", "ci")
    inbox = biprime.Inbox("box", identity="ci.identity")
    signed = inbox.post(biprime.Request.ssh(record, b"release", name="notes"), note="why")
    biprime.Inbox("box").post(biprime.Request.sign(record, b"other"))
    with pytest.warns(UserWarning, match="not signed"):
        [request] = inbox.unanswered(shares[0], allow=["ci.card"])
    assert (request.kinds, request.contents()) == (["ssh"], b"release")
    assert ("their note", "why") in request.describe()

    inbox.approve(request, shares[0])
    inbox.decline(request, shares[1], "no")
    with pytest.raises(biprime.PartyAbsent):
        inbox.collect(signed, record)
    run(f"biprime approve --inbox box --share keys/party-3.share --yes {signed}")
    [status] = [one for one in inbox.status(record) if one.id == signed]
    assert (status.approved, status.declined, status.done) == ([1, 3], [2], True)
    with open("signature", "wb") as file:
        file.write(inbox.collect(signed, record))
    run("printf release | ssh-keygen -Y check-novalidate -n file -s signature")
    assert signed in run("biprime info keys/party-1.journal --json")


def test_ctrl_c_ends_a_wait_for_people(shares):
    # A shell has its background jobs ignore Ctrl-C, and their children inherit that.
    script = """import biprime, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
biprime.Quorum.from_inbox("box", biprime.KeyRecord.load("keys/key.json")).sign(b"")"""
    waiting = subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE)
    while not biprime.Inbox("box").unanswered(shares[0]) and waiting.poll() is None:
        time.sleep(0.02)
    waiting.send_signal(signal.SIGINT)
    assert b"KeyboardInterrupt" in waiting.communicate(timeout=30)[1]
