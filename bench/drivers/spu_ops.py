"""SPU's ABY3 on 10^6 elements of 32 bits: microseconds an element, as JSON.

SPU's time is that of its three runtimes alone, with the shares already in place. It divides only
15-bit values, in a 64-bit ring.
"""

import json
import operator
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from spu import api, libspu
from spu.utils import frontend

COUNT = 1_000_000
RUNS = 3

OPERATIONS: dict[str, tuple[Callable[[Any, Any], Any], str]] = {
    "mul": (operator.mul, "FM32"),
    "equal": (operator.eq, "FM32"),
    "less": (operator.lt, "FM32"),
    "divide": (operator.floordiv, "FM64"),
}


def spu_microseconds(
    operation: Callable[[Any, Any], Any], field: str, count: int = COUNT, bits: int = 15
) -> float:
    config = libspu.RuntimeConfig(libspu.ProtocolKind.ABY3, getattr(libspu.FieldType, field))
    secret, names = libspu.Visibility.VIS_SECRET, ["x", "y"]
    inputs = tuple(
        np.random.default_rng(n).integers(1, 1 << bits, count, np.uint32) for n in (1, 2)
    )
    program, _ = frontend.compile(
        frontend.Kind.JAX,
        lambda x, y: operation(x, y),
        inputs,
        {},
        names,
        [secret, secret],
        lambda _: ["z"],
    )
    shares = [api.Io(3, config).make_shares(values, secret) for values in inputs]
    link = libspu.link.Desc()
    for rank in range(3):
        link.add_party(f"party {rank}", f"thread {rank}")

    def prepare(rank: int) -> Any:
        runtime = api.Runtime(libspu.link.create_mem(link, rank), config)
        for name, share in zip(names, shares, strict=True):
            runtime.set_var(name, share[rank])
        return runtime

    with ThreadPoolExecutor(3) as threads:
        runtimes = list(threads.map(prepare, range(3)))
        start = time.perf_counter()
        list(threads.map(lambda runtime: runtime.run(program), runtimes))
        return (time.perf_counter() - start) * 1e6 / count


if __name__ == "__main__":
    print(
        json.dumps(
            {
                name: [spu_microseconds(*one) for _ in range(RUNS)]
                for name, one in OPERATIONS.items()
            }
        )
    )
