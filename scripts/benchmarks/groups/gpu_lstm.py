"""opencl's LSTM of 100 steps, against cuDNN without TF32"""

from collections.abc import Iterator
from functools import partial

from benchmarks.comparison import Comparison
from benchmarks.gpu import SPEC, cuda_torch
from benchmarks.timing import time_call, time_engine

STEPS = 100
SIZES = [(1, 256), (32, 256), (64, 1024)]


def run() -> Iterator[Comparison]:
    torch = cuda_torch()
    names = {size: "LSTM/{}x{}/static".format(*size) for size in SIZES}
    timings = time_engine(SPEC, list(names.values()))
    for (batch, hidden), name in names.items():
        x = 2 * torch.rand(STEPS, batch, hidden, device="cuda") - 1
        peer = time_call(partial(torch.nn.LSTM(hidden, hidden).cuda().eval(), x), torch.cuda.synchronize)
        ours = timings[name]
        yield Comparison(name, ours.ms, "cuDNN", peer, note=ours.implementation)
