"""MPyC on arrays of 32-bit integers: microseconds an element, as JSON. Run it with -M3."""

import json
import operator
import time

import numpy as np
from mpyc.runtime import mpc

RUNS = 3
OPERATIONS = {
    "mul": (operator.mul, 50_000),
    "equal": (operator.eq, 500),
    "less": (operator.lt, 500),
}


async def main() -> None:
    await mpc.start()
    times: dict[str, list[float]] = {name: [] for name in OPERATIONS}
    for name, (operation, count) in [*OPERATIONS.items()] * RUNS:
        values = mpc.SecInt(32).array(np.arange(count))
        left, right = (mpc.input(values, senders=sender) for sender in (0, 1))
        await mpc.gather(left, right)
        start = time.perf_counter()
        await mpc.gather(operation(left, right))
        times[name].append((time.perf_counter() - start) * 1e6 / count)
    await mpc.shutdown()
    print(json.dumps(times))


mpc.run(main())
