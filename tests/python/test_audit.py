"""A modulus, and its audit on executors."""

import os
import signal
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import fsspec
import pytest
from conftest import each, free_address
from distributed import Client, LocalCluster

import biprime


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("modulus"), ["alice", "bob"]
    biprime.new_identity("hub", folder / "hub", free_address())
    for name in [*names, "eve"]:
        biprime.new_identity(name, folder / name)
    biprime.new_group([folder / f"{name}.card" for name in names], folder / "group")

    def take_part(name):
        files = (folder / "group", folder / f"{name}.identity")
        if name == "hub":
            return biprime.Coordinator(*files).modulus(folder, 512, insecure_size=True)
        member = biprime.Member(*files, coordinator=folder / "hub.card")
        return member.modulus(folder, insecure_size=True)

    hub, alice, _ = each(take_part, ["hub", *names])
    assert hub.modulus == alice.modulus == int((folder / "modulus.txt").read_text())
    return hub


def test_forked_workers_audit_and_cards_are_checked(made):
    folder = made.transcript.parent
    with ProcessPoolExecutor(2) as pool:
        checks = {"cards": [folder / "bob.card"], "receipts": [folder / "party-1.receipt"]}
        audited = biprime.audit(made.transcript, executor=pool, **checks)
    assert audited.modulus == made.modulus and audited.dropped == ()
    assert audited.trusted_party_named
    assert [party.name for party in audited.parties] == ["alice", "bob"]
    with pytest.raises(biprime.PartyCheated, match="eve is not among"):
        biprime.audit(made.transcript, cards=[folder / "eve.card"])
    with pytest.raises(biprime.InputError, match="nowhere"):
        biprime.audit("nowhere")


def test_a_changed_transcript_fails_wherever_it_is_kept(made):
    changed = bytearray(made.transcript.read_bytes())
    changed[1 << 20] ^= 1
    fsspec.filesystem("memory").pipe("/changed", changed)
    for executor in [None, ThreadPoolExecutor(1)]:
        with pytest.raises(biprime.PartyCheated, match="false or damaged"):
            biprime.audit("memory://changed", executor=executor)


def test_a_dask_cluster_finishes_though_a_worker_is_killed(made):
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client, ThreadPoolExecutor(1) as pool:
        running = pool.submit(biprime.audit, made.transcript, executor=client.get_executor())
        busy = []
        while not busy:
            assert not running.done(), running.result()
            time.sleep(0.02)
            states = client.run(lambda dask_worker: (os.getpid(), len(dask_worker.state.executing)))
            busy = [process for process, tasks in states.values() if tasks]
        os.kill(busy[0], signal.SIGKILL)
        assert running.result().modulus == made.modulus
        assert busy[0] not in client.run(os.getpid).values()


class Counting:
    """Passes tasks on to an executor, and counts them."""

    def __init__(self, executor):
        self.executor, self.tasks = executor, 0

    def submit(self, *task):
        self.tasks += 1
        return self.executor.submit(*task)


def test_a_coordinator_hands_its_checks_to_a_dask_cluster(made, tmp_path):
    folder = made.transcript.parent
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        executor = Counting(client.get_executor())
        said = []

        def take_part(name):
            files = (folder / "group", folder / f"{name}.identity")
            if name != "hub":
                member = biprime.Member(*files, coordinator=folder / "hub.card")
                return member.modulus(tmp_path / name, insecure_size=True)
            return biprime.Coordinator(*files).modulus(
                tmp_path / name, 512, insecure_size=True, executor=executor, progress=said.append
            )

        hub, _, _ = each(take_part, ["hub", "alice", "bob"])
    assert executor.tasks >= 2 and not any("checking" in line for line in said)
    assert sorted(os.listdir(tmp_path / "hub")) == ["modulus.txt", "transcript"]
    audited = biprime.audit(hub.transcript)
    assert audited.modulus == hub.modulus and not audited.trusted_party_named


def test_workers_that_fail_end_the_run_without_a_modulus(tmp_path):
    class Failing(ThreadPoolExecutor):
        def submit(self, task, path, *rest):
            return super().submit(task, path + "-elsewhere", *rest)

    with Failing(1) as pool, pytest.raises(biprime.InputError, match="has not checked.*elsewhere"):
        biprime.modulus_local(tmp_path / "out", 2, 512, insecure_size=True, executor=pool)
    assert os.listdir(tmp_path / "out") == []
