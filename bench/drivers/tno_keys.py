"""TNO's key generation among three parties in one process: milliseconds a candidate, as JSON.

A key would take about an hour, so this times the first batches, from one's start to the next.
"""

import asyncio
import json
import os
import socket
import time
from itertools import pairwise
from typing import Any

from tno.mpc.communication import Pool
from tno.mpc.protocols.distributed_keygen import DistributedPaillier

BATCH, BATCHES = 100, 5
starts: list[float] = []
sample = DistributedPaillier._generate_pq


async def timed(pool: Any, index: int, *others: Any, **named: Any) -> Any:
    if index == 1:
        starts.append(time.perf_counter())
    if len(starts) > BATCHES:
        print(
            json.dumps([1e3 * (end - start) / BATCH for start, end in pairwise(starts)]), flush=True
        )
        os._exit(0)
    return await sample(pool, index, *others, **named)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


async def party(own: int, ports: list[int]) -> None:
    pool = Pool()
    pool.add_http_server(own, addr="127.0.0.1")
    for port in ports:
        if port != own:
            pool.add_http_client(str(port), "127.0.0.1", port)
    await asyncio.sleep(1)
    await DistributedPaillier.from_security_parameter(
        pool, corruption_threshold=1, key_length=2048, distributed=False, batch_size=BATCH
    )


async def main() -> None:
    DistributedPaillier._generate_pq = staticmethod(timed)
    ports = [free_port() for _ in range(3)]
    await asyncio.gather(*(party(port, ports) for port in ports))


asyncio.run(main())
