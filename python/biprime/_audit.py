"""Checking a modulus's transcript, here or on an executor: as an audit, or for its coordinator."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from biprime import _native
from biprime.errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Executor

# Each shard reads the outline and the replies again, so more would be a waste.
MOST_SHARDS = 256


@dataclass(frozen=True)
class Party:
    """One that stayed to the end. Anybody can choose any name: only the key tells who it is."""

    party: int
    name: str
    public_key: str


@dataclass(frozen=True)
class Dropped:
    """One that the coordinator went on without. Only an audit confirms that it `cheated`."""

    party: int
    name: str
    cheated: bool
    cause: str


@dataclass(frozen=True, kw_only=True)
class Audit:
    """An audit that has passed.

    Nobody can factor a modulus of at least 2048 bits, if one of the parties was honest. Unless
    `trusted_party_named`, by a card or a receipt, one person could have played them all.
    """

    modulus: int
    fingerprint: str
    coordinator: str
    coordinator_key: str
    parties: tuple[Party, ...]
    dropped: tuple[Dropped, ...]
    trusted_party_named: bool = False


def audit(
    transcript: str | os.PathLike[str],
    *,
    executor: Executor | None = None,
    shards: int | None = None,
    threads: int | None = None,
    cards: Iterable[str | os.PathLike[str]] = (),
    receipts: Iterable[str | os.PathLike[str]] = (),
    storage_options: Mapping[str, Any] | None = None,
) -> Audit:
    """Checks every sum, signature and proof of a `transcript`, which is a path or a URL of fsspec.

    With an `executor`, its workers do `shards` of it, each on `threads` threads. They need this
    package, and the same way to the transcript. The holders of `cards` must have stayed to the end,
    and `receipts` must be of this run. Raises `PartyCheated` if anything is false.
    """
    import fsspec

    if shards is not None and not 1 <= shards <= 65536:
        raise InputError(f"an audit has 1 to 65536 shards, not {shards}")
    cards, receipts = list(cards), list(receipts)
    system, path = fsspec.core.url_to_fs(os.fspath(transcript), **(storage_options or {}))
    with _opened(system, path) as opened:
        for card in cards:
            opened.check_card(card)
        for receipt in receipts:
            opened.check_receipt(receipt)
        if executor is None:
            results = [opened.shard(1, 1, threads)]
        else:
            count = shards or min(len(opened.parties) + 1, MOST_SHARDS)
            results = _spread(executor, system, path, count, threads)
        return Audit(
            modulus=opened.merge(results),
            fingerprint=opened.fingerprint,
            coordinator=opened.coordinator[0],
            coordinator_key=opened.coordinator[1],
            parties=tuple(Party(*party) for party in opened.parties),
            dropped=tuple(opened.dropped),
            trusted_party_named=bool(cards or receipts),
        )


def _spread(
    executor: Executor, system: Any, path: str, count: int, threads: int | None
) -> list[bytes]:
    from concurrent.futures import as_completed

    # Dask would otherwise take this for an earlier audit of a file that has changed since.
    run = os.urandom(16)
    futures = [
        executor.submit(_shard, system, path, shard, count, threads, run)
        for shard in range(1, count + 1)
    ]
    try:
        return [future.result() for future in as_completed(futures)]
    finally:
        for future in futures:
            future.cancel()


def _shard(
    system: Any, path: str, shard: int, count: int, threads: int | None, _run: bytes
) -> bytes:
    with _opened(system, path) as opened:
        return opened.shard(shard, count, threads)


def check_last_batch(
    executor: Executor,
    transcript: os.PathLike[str],
    parties: int,
    shards: int | None,
    threads: int | None,
) -> Iterator[list[bytes]]:
    """Has workers check parties for a coordinator. Yields what has come, several times a second."""
    from concurrent.futures import wait

    count = min(shards or MOST_SHARDS, parties)
    run = os.urandom(16)
    pending = {
        executor.submit(_check_shard, os.fspath(transcript), shard, count, threads, run)
        for shard in range(1, count + 1)
    }
    try:
        while pending:
            done, pending = wait(pending, timeout=0.1)
            yield [future.result() for future in done]
    finally:
        for future in pending:
            future.cancel()


def _check_shard(path: str, shard: int, count: int, threads: int | None, _run: bytes) -> bytes:
    with open(path, "rb") as file:
        return _native.Transcript(file, path).check_last_batch(shard, count, threads)


@contextmanager
def _opened(system: Any, path: str) -> Iterator[_native.Transcript]:
    try:
        # Reads are far apart, so reading far ahead would fetch much that is not wanted.
        file = system.open(path, "rb", block_size=1 << 16)
    except OSError as cause:
        raise InputError(f"{path}: cannot read it: {cause}") from cause
    with file:
        yield _native.Transcript(file, path)
