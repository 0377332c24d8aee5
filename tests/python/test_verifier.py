"""The second verifier: its known answers, and fresh files that the program makes."""

import ast
import json
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from conftest import each, free_address
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT))

from verifier import documents, ed25519, entries, keys, padding, proofs, results, shapes  # noqa: E402
from verifier.__main__ import main  # noqa: E402
from verifier.refusal import Refusal  # noqa: E402

FIXTURES = ROOT / "tests/fixtures"
VECTORS = json.loads((ROOT / "verifier/vectors.json").read_text())
# No small change to a fixture reaches these two, so each has a test of its own.
WITHOUT_VECTOR = {"the key is too short for the hash", "the partials do not combine"}
VOTERS = ["Zoë", "李雷", "Ольга 🦉"]


def changed_text(change):
    if "text" in change:
        return change["text"] * change.get("times", 1)
    document = parent = json.loads((FIXTURES / change["file"]).read_text())
    *path, last = change["at"]
    for step in path:
        parent = parent[step]
    if "set" in change:
        parent[last] = change["set"]
    elif "remove" in change:
        del parent[last]
    else:
        data = bytearray.fromhex(parent[last])
        if "flip" in change:
            data[change["flip"]] ^= 1
        else:
            new = bytes.fromhex(change["write"])
            data[change["offset"] : change["offset"] + len(new)] = new
        parent[last] = data.hex()
    if last != "checksum":
        outside = ("format", "version", "checksum")
        fields = {name: value for name, value in document.items() if name not in outside}
        with suppress(Refusal):  # A field that was added must take its place in the order.
            shape, _, _ = shapes.FORMATS[document["format"].removeprefix("biprime ")]
            fields = shapes.arrange(fields, shape)
        document["checksum"] = documents.checksum(fields)
    return json.dumps(document)


def totals_in(report):
    return json.loads(report.splitlines()[-1].removeprefix("totals: "))


def biprime(line):
    done = subprocess.run(["biprime", *shlex.split(line)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def keygen(options):
    biprime(f"keygen --local --insecure-size --security passive {options}")


@pytest.fixture(scope="module", autouse=True)
def remembered_powers():
    """Most vectors differ in one field, and would repeat the same exponentiations."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(proofs, "powers", cache(proofs.powers))
        for module in (entries, keys, proofs):
            patch.setattr(module, "pow", cache(pow), raising=False)
        yield


@pytest.fixture
def verify(capsys):
    def accepted(line):
        status = main(shlex.split(line))
        report, errors = capsys.readouterr()
        assert (status, errors) == (0, "")
        return report

    return accepted


@pytest.mark.parametrize("case", VECTORS, ids=lambda c: f"{c['command']}: {c.get('cause', 'good')}")
def test_vector(case, capsys):
    paths = {name: str(FIXTURES / name) for name in case["files"]}
    if "change" in case:
        Path("changed").write_text(changed_text(case["change"]))
        paths[case["change"]["file"]] = "changed"
    status = main([case["command"], *(paths[name] for name in case["files"])])
    report, errors = capsys.readouterr()
    if "cause" in case:
        assert (status, report, errors.count("\n")) == (1, "", 1)
        assert errors.startswith(f"{paths[case['blames']]}: ")
        assert case["cause"] in errors
    else:
        assert (status, errors) == (0, "")
        assert [line for line in case["prints"] if line not in report] == []
        if case["command"] == "tally":
            assert totals_in(report) == case["totals"]


def test_every_check_has_a_failing_vector():
    causes = {
        node.args[1].value
        for source in (ROOT / "verifier").glob("*.py")
        for node in ast.walk(ast.parse(source.read_bytes()))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) == "require"
        and isinstance(node.args[1], ast.Constant)
    }
    covered = {case["cause"].rpartition(": ")[2] for case in VECTORS if "cause" in case}
    assert causes - covered == WITHOUT_VECTOR


def test_a_hash_that_is_too_long_for_the_key():
    with pytest.raises(Refusal, match="too short for the hash"):
        padding.pkcs1("sha512", bytes(64), 512)


def test_values_that_do_not_combine():
    with pytest.raises(Refusal, match="do not combine"):
        results.decrypt(keys.read_key(FIXTURES / "tally-v1/key.json"), {1: 2, 2: 3})


def test_the_latest_entry_counts_and_then_the_lower_code():
    made = {"a": 1, "c": 2, "b": 2}
    valid = [entries.Entry(code, "ada", time, 1) for code, time in made.items()]
    assert [entry.code for entry in results.those_that_count(valid)] == ["b"]


def test_ed25519_agrees_with_another_library():
    for seed in range(8):
        secret = Ed25519PrivateKey.from_private_bytes(bytes([seed]) * 32)
        public, signature = secret.public_key().public_bytes_raw().hex(), secret.sign(b"yes").hex()
        assert ed25519.is_signed(public, b"yes", signature)
        assert not ed25519.is_signed(public, b"no", signature)
    neutral = "01" + "00" * 31
    assert not ed25519.is_signed(neutral, b"anything", neutral + "00" * 32)


def test_the_order_of_fields_in_a_file_does_not_matter(verify):
    record = json.loads((FIXTURES / "handover-v2/3/ceremony.json").read_text())
    Path("sorted.json").write_text(json.dumps(record, sort_keys=True))
    verify("ceremony sorted.json")


@pytest.mark.parametrize(
    ("arguments", "status"), [(["key", "key.json"], 0), (["key", "public.pem"], 1), (["key"], 2)]
)
def test_it_runs_on_the_standard_library_alone(arguments, status):
    command, *names = arguments
    files = [FIXTURES / "key-v1" / name for name in names]
    line = [sys.executable, "-S", "-E", "-m", "verifier", command, *files]
    done = subprocess.run(line, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == status
    assert "Traceback" not in done.stderr


def test_fresh_signatures(verify):
    # With a length that fills no whole byte, PSS has more than one bit to clear.
    keygen("--bits 770 --parties 5 --quorum 3 --out keys")
    assert "3 of 5" in verify("key keys/key.json")
    verify("share keys/party-5.share")
    Path("größe.txt").write_text("a message\n")
    hashes = ["sha224", "sha256", "sha384", "sha512"]
    cases = [(f"--in größe.txt --hash {name}", "short") for name in hashes] + [
        ("--in größe.txt --hash sha1 --allow-sha1", "short"),
        ("--in größe.txt --note 'für \"dich\" \\ 🦉'", "long"),
        ("--in größe.txt --padding pss", "long"),
        ("--in größe.txt --padding pss --hash sha384 --salt-length 0", "short"),
        (f"--digest {'ab' * 32} --padding pss", "short"),
        ("--in größe.txt --format ssh --namespace file", "short"),
    ]
    for i, (options, proof) in enumerate(cases):
        biprime(f"sign --key keys/key.json {options} --request {i}.request")
        how = "--yes --allow-sha1" + (" --long-proof" if proof == "long" else "")
        biprime(f"approve {i}.request --share keys/party-{i % 5 + 1}.share {how} --out {i}.partial")
        assert f"{proof} proof holds" in verify(f"partial keys/key.json {i}.request {i}.partial")


def test_fresh_request_with_several_jobs(verify):
    keygen("--bits 1024 --out keys")
    shares = "--share keys/party-1.share --share keys/party-2.share"
    biprime(f"pgp key {shares} --uid Zoë --uid 李雷 --days 1 --out key.asc")
    biprime("pgp extend --key keys/key.json --cert key.asc --days 9 --request extend.request")
    assert json.loads(Path("extend.request").read_bytes())["more"]
    for party, option in [(1, ""), (2, "--long-proof")]:
        share = f"keys/party-{party}.share"
        biprime(f"approve extend.request --share {share} --yes {option} --out {party}.partial")
        verify(f"partial keys/key.json extend.request {party}.partial")


def test_fresh_ceremony(verify):
    for i, name in enumerate(VOTERS):
        biprime(f"identity new --name '{name}' --address {free_address()} --no-encrypt --out {i}")
    biprime("group new 0.card 1.card 2.card --out group.toml")
    options = "--group group.toml --bits 512 --insecure-size --no-encrypt --timeout 60"
    each(lambda i: biprime(f"keygen {options} --identity {i}.identity --out keys{i}"), range(3))
    report = verify("ceremony keys0/ceremony.json")
    assert all(f"{name}: the signature holds" in report for name in VOTERS)


@pytest.fixture(scope="module")
def electorate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("electorate")
    # N² is then one byte shorter than twice N, which the docs tell apart.
    keygen(f"--bits 514 --parties 5 --quorum 3 --usage tally --out '{folder}/keys'")
    for i, name in enumerate(VOTERS):
        biprime(f"identity new --name '{name}' --no-encrypt --out '{folder}/{i}'")
    return folder


@pytest.mark.parametrize(
    ("question", "answers", "totals"),
    [
        ("--choices sí,～,🦉", ["～", "sí", "🦉", "sí"], {"counts": {"sí": 2, "～": 0, "🦉": 1}}),
        ("--choices é,z,Ж --choose 2", ["z", "é,Ж", "", "Ж"], {"counts": {"é": 1, "z": 0, "Ж": 2}}),
        ("--choices a,b --choose 2", ["a", "a,b", "", "b"], {"counts": {"a": 1, "b": 2}}),
        ("--range=-0.05..0.02", ["0", "-0.05", "0.02", "-0.01"], {"sum": "-0.04"}),
        ("--range 3..8", ["4", "3", "8", "8"], {"sum": 19}),
    ],
)
def test_fresh_tally(verify, electorate, question, answers, totals):
    shutil.copytree(electorate, ".", dirs_exist_ok=True)
    Path("entries").mkdir()
    roll, title = "--voter 0.card --voter 1.card --voter 2.card", 'Größe/"大小" \\ 🦉'
    biprime(f"tally new --key keys/key.json --title '{title}' {question} {roll} --out t.tally")
    # The first voter enters twice, and only the second time counts.
    for i, (voter, answer) in enumerate(zip([0, 0, 1, 2], answers, strict=True)):
        biprime(f"tally enter t.tally --identity {voter}.identity --out entries/{i} -- '{answer}'")
    Path("entries/notes.txt").write_text("no entry")

    biprime("tally close t.tally entries --key keys/key.json --request close.request")
    # A long proof takes a while, and does not depend on the question.
    second = "long" if question == "--range 3..8" else "short"
    for party, proof in [(5, "short"), (2, second), (4, "short")]:
        how = "--entries entries --yes" + (" --long-proof" if proof == "long" else "")
        biprime(f"approve close.request --share keys/party-{party}.share {how} --out {party}.part")
    biprime("combine close.request 5.part 2.part 4.part --key keys/key.json --out result.json")

    assert "short proof holds" in verify("partial keys/key.json close.request 5.part")
    report = verify("tally t.tally result.json entries")
    assert title in report
    assert "4 valid entries, of which 3 count" in report
    assert f"party 2: the {second} proof holds" in report
    assert totals_in(report) == totals
