"""SPU's ABY3 sorts so many values of 32 bits: its best seconds of three runs, as JSON."""

import sys

import jax.numpy as jnp
from spu_ops import RUNS, spu_microseconds

if __name__ == "__main__":
    count = int(sys.argv[1])
    times = [spu_microseconds(lambda x, _: jnp.sort(x), "FM32", count, 31) for _ in range(RUNS)]
    print(min(times) * count / 1e6)
