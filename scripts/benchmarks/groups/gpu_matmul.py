"""opencl's MatMul in f32, against CLBlast and against cuBLAS without TF32"""

from collections.abc import Iterator
from functools import partial

from benchmarks.comparison import Comparison
from benchmarks.gpu import SPEC, cuda_torch
from benchmarks.timing import time_call, time_engine

SIDES = (1024, 4096)


def run() -> Iterator[Comparison]:
    timings = time_engine(SPEC, [f"{kind}/{side}" for kind in ("MatMul", "peer/CLBlast") for side in SIDES])

    def against(peer: str, side: int, ms: float) -> Comparison:
        ours, gigaflop = timings[f"MatMul/{side}"], 2 * side**3 / 1e9
        return Comparison(f"MatMul/{side}", gigaflop / ours.ms, peer, gigaflop / ms, "TFLOP/s", ours.implementation)

    for side in SIDES:
        yield against("CLBlast", side, timings[f"peer/CLBlast/{side}"].ms)
    torch = cuda_torch()
    for side in SIDES:
        a, b, y = 2 * torch.rand(3, side, side, device="cuda") - 1
        yield against("cuBLAS", side, time_call(partial(torch.matmul, a, b, out=y), torch.cuda.synchronize))
