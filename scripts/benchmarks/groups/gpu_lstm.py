"""opencl's LSTM of 100 steps, against cuDNN without TF32"""

from collections.abc import Iterator
from functools import partial

from benchmarks.comparison import Comparison
from benchmarks.gpu import SPEC, cuda_torch
from benchmarks.timing import time_call, time_engine

STEPS = 100
TARGETS = {(1, 256): 1.5, (32, 256): 1.0, (64, 1024): 0.7}


def run() -> Iterator[Comparison]:
    torch = cuda_torch()
    names = {size: "LSTM/{}x{}/static".format(*size) for size in TARGETS}
    timings = time_engine(SPEC, list(names.values()))
    for (batch, hidden), name in names.items():
        x = 2 * torch.rand(STEPS, batch, hidden, device="cuda") - 1
        peer = time_call(partial(torch.nn.LSTM(hidden, hidden).cuda().eval(), x), torch.cuda.synchronize)
        ours = timings[name]
        yield Comparison(name, ours.ms, "cuDNN", peer, target=TARGETS[batch, hidden], note=ours.implementation)
