"""Tallies, with python-paillier as the judge of what entries hold."""

import json
import random
from decimal import Decimal
from pathlib import Path

import phe
import pytest
from conftest import run
from phe.util import base64_to_int

import biprime

pytestmark = pytest.mark.filterwarnings("ignore:there is no roll")


@pytest.fixture
def key():
    key = biprime.generate_local(bits=512, insecure_size=True, usage="tally")
    key.save("keys")
    return key


def close(tally, entries):
    count = tally.count(entries)
    quorum = biprime.Quorum.from_shares(["keys/party-1.share", "keys/party-2.share"])
    result = quorum.close_tally(count)
    tally.verify(result, count)
    return result


def test_random_tallies_agree_with_plain_sums(key):
    draw = random.Random(25)
    for _ in range(4):
        low = draw.randrange(-1000, 1000)
        high = low + draw.randrange(1, 5000)
        amounts = [low, high] + [draw.randint(low, high) for _ in range(5)]
        tally = biprime.Tally(key.record, range=(low, high))
        assert close(tally, map(tally.enter, amounts)).sum == sum(amounts)

        choices = list("abcdef"[: draw.randint(2, 6)])
        choose = draw.randint(1, len(choices))
        votes = [draw.sample(choices, draw.randint(0, choose)) for _ in range(7)]
        tally = biprime.Tally(key.record, choices=choices, choose=choose, most=7)
        expected = {one: sum(one in vote for vote in votes) for one in choices}
        assert close(tally, map(tally.enter, votes)).counts == expected

    money = biprime.Tally(key.record, range=(Decimal("0.00"), 100.0))
    result = close(money, [money.enter(amount) for amount in (0.1, Decimal("0.25"), 3, 4.0)])
    assert (result.sum, result.counts) == (Decimal("7.35"), None)


def test_python_paillier_finds_the_counter_in_an_entry(key):
    tally = biprime.Tally(key.record, choices=["a", "b", "c"], most=100)
    exported = "biprime export-private --share keys/party-1.share --share keys/party-2.share"
    numbers = json.loads(run(f"{exported} --out -"))
    p, q = (base64_to_int(numbers[name]) for name in "pq")
    private = phe.PaillierPrivateKey(phe.PaillierPublicKey(p * q), p, q)
    (ciphertext,) = json.loads(tally.enter("c").to_bytes())["ciphertexts"]
    assert private.raw_decrypt(int(ciphertext, 16)) == 1 << 14


def test_one_bad_entry_among_many_batches_is_found_and_progress_is_told(key):
    tally = biprime.Tally(key.record, range=(0, 2**40), most=100)
    other = biprime.Tally(key.record, range=(0, 2**40), most=100)
    entries = [tally.enter(amount) for amount in range(60)]
    entries[41] = other.enter(41)
    lines = []
    with pytest.warns(UserWarning, match=r"entries\[41\] is left out"):
        count = tally.count(entries, progress=lines.append)
    assert count.rejected == [("entries[41]", "it is for another tally")]
    assert count.entries == 59 and len(lines) > 2 and "checking the entries: 60 of 60" in lines


def test_by_files_each_holder_adds_up_and_the_command_line_verifies(key):
    Path("entries").mkdir()
    for name in "ab":
        biprime.new_identity(name, name)
    biprime.Tally(key.record, choices=["x", "y"], voters=".", title="Which?").save("vote.tally")
    tally = biprime.Tally.load("vote.tally")
    for name in "ab":
        tally.enter("x", f"{name}.identity").save(f"entries/{name}")
    biprime.Request.close(key.record, tally.count("entries")).save("job")

    partials = []
    for party in (1, 3):
        request = biprime.Request.load("job")
        share = biprime.Share.load(f"keys/party-{party}.share")
        with pytest.raises(biprime.InputError, match="add_up"):
            request.approve(share)
        with pytest.raises(biprime.InputError, match="does not fit"):
            request.add_up(request.tally.count("entries/a"))
        request.add_up(request.tally.count(Path("entries").iterdir()))
        partials.append(request.approve(share))
    with pytest.warns(UserWarning, match="no journal"):
        request.approve(key.shares[1])
    result = biprime.TallyResult.from_bytes(request.combine(key.record, partials))
    assert biprime.Entry.load("entries/a").code in result.codes
    result.save("result.json")
    assert "2 x" in run("biprime tally verify vote.tally result.json entries")
    with pytest.raises(biprime.PartyCheated):
        tally.verify(result, tally.count("entries/a"))


def test_shares_in_memory_refuse_a_second_closing_too(key):
    tally = biprime.Tally(key.record, choices=["x", "y"])
    entries = [tally.enter("x") for _ in range(3)]
    quorum = biprime.Quorum.from_shares(key.shares)
    with pytest.warns(UserWarning, match="no journal"):
        assert quorum.close_tally(tally.count(entries)).entries == 3
    with pytest.warns(UserWarning), pytest.raises(biprime.InputError, match="other entries"):
        quorum.close_tally(tally.count(entries[1:]))
