"""MPyC's median of so many values of 32 bits: its seconds, as JSON. Run it with -M3."""

import random
import sys
import time

from mpyc import statistics
from mpyc.runtime import mpc


async def main() -> None:
    await mpc.start()
    own = [mpc.SecInt(32)(random.getrandbits(30)) for _ in range(int(sys.argv[1]))]
    values = mpc.input(own, senders=0)
    await mpc.gather(values)
    start = time.perf_counter()
    await mpc.output(statistics.median_low(values))
    seconds = time.perf_counter() - start
    await mpc.shutdown()
    print(seconds)


mpc.run(main())
