"""Keys for any quorum, and a holder's work beside that of a party to a modulus."""

import socket
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import Run, figure, run, runs, table

# At 2048 bits: the candidates in a batch, and the mean number of batches.
BATCH = 1055
MEAN_BATCHES = 3.9


def batches(done: Run) -> int:
    return round(float(done.report["candidates"]) / BATCH)


def local_keys() -> str:
    def row(quorum: int, parties: int) -> list[object]:
        with tempfile.TemporaryDirectory() as out:
            options = f"--parties {parties} --quorum {quorum} --bits 2048"
            made = run(f"keygen --local --no-encrypt {options} --out {out}")
        figures = (
            made.seconds,
            made.processor_seconds / parties,
            made.report["bytes_sent"] / 1e6,
            made.megabytes,
        )
        return [f"{quorum} of {parties}", batches(made), *map(figure, figures)]

    head = "key,batches,seconds,processor seconds a party,MB sent by a holder,MB of memory"
    return table(head.split(","), [row(3, 3), row(4, 5), row(5, 9), row(9, 16)])


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def among_three(command: str) -> Run:
    """The first party's process, in a group of three over TLS."""
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(4) as pool:
        folder = Path(name)
        for party in ("a", "b", "c", "hub"):
            card = f"--name {party} --address {free_address()}"
            run(f"identity new {card} --no-encrypt --out {folder / party}")
        run(f"group new {folder}/a.card {folder}/b.card {folder}/c.card --out {folder}/group")

        def line(party: str, command: str) -> str:
            files = f"--group {folder}/group --identity {folder / party}.identity"
            return f"{command} --bits 2048 {files} --out {folder / party}"

        if command == "modulus":
            lines = [line(party, f"modulus --coordinator {folder}/hub.card") for party in "abc"]
            lines.append(line("hub", "coordinator"))
        else:
            lines = [line(party, command) for party in "abc"]
        return list(pool.map(run, lines))[0]


def holder_beside_party() -> str:
    def row(name: str, command: str) -> list[object]:
        done: list[Run] = []
        while len(done) < runs(5) or len(set(map(batches, done))) < 3:
            done.append(among_three(command))
        times = [one.processor_seconds for one in done]
        slope, fixed = statistics.linear_regression([batches(one) for one in done], times)
        figures = (slope, fixed + MEAN_BATCHES * slope, max(one.megabytes for one in done))
        return [name, len(done), *map(figure, figures)]

    rows = [
        row("a holder of a 3-of-3 key", "keygen --quorum 3 --no-encrypt"),
        row("one of 3 parties to a modulus", "modulus"),
    ]
    head = "process,runs,processor seconds a batch,for the mean run,MB of memory"
    return table(head.split(","), rows)
