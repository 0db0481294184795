"""Shows a runtime's bugs without Assay: python3 demos/RUNTIME_bugs.py [NAME...].

Each line has what the runtime gives, what the specification gives, and the other implementations that agree with the
specification. The exit status is 0 if every bug still shows. Bugs of an older version run only if they are named.
"""

import multiprocessing
import os
import sys
from collections.abc import Callable, Collection, Mapping
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnx.parser
import onnx.reference
import onnxruntime
from numpy.typing import ArrayLike, NDArray

Feeds = dict[str, NDArray[Any]]
Runner = Callable[[onnx.ModelProto, Feeds], Any]  # Returns the first output.
PATIENCE_SECONDS = 20


class Bug(NamedTuple):
    graph: str  # In ONNX's text syntax; at opset 21 unless it has a header. An input's value is fed, not stored.
    expected: ArrayLike  # The first output, worked out from the specification.
    tolerance: float = 1e-4  # Relative. With 0 the bytes must match.


def at_opset(opset: int) -> str:
    return f'<ir_version: 10, opset_import: ["": {opset}]> bug '


def build(graph: str) -> tuple[onnx.ModelProto, Feeds]:
    model = onnx.parser.parse_model(graph if graph.startswith("<") else at_opset(21) + graph)
    inputs = {value.name for value in model.graph.input}
    feeds = {}
    for tensor in list(model.graph.initializer):
        if tensor.name in inputs:
            feeds[tensor.name] = onnx.numpy_helper.to_array(tensor).copy()
            model.graph.initializer.remove(tensor)
    onnx.checker.check_model(model)
    return model, feeds


def run_reference(model: onnx.ModelProto, feeds: Feeds) -> Any:
    outputs: Any = onnx.reference.ReferenceEvaluator(model).run(None, feeds)
    return outputs[0]


def run_onnxruntime(model: onnx.ModelProto, feeds: Feeds, optimise: bool = True) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options, enable_fallback=0).run(None, feeds)[0]


def run_unoptimised(model: onnx.ModelProto, feeds: Feeds) -> Any:
    return run_onnxruntime(model, feeds, optimise=False)


def answer(run: Runner, graph: str, parent: Connection) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    # Freed memory that holds NaN, so that an output which nothing writes cannot be right by luck.
    litter = [np.full(size, 0xFF, np.uint8) for size in range(16, 4096, 16) for _ in range(16)]
    del litter
    try:
        parent.send(np.asarray(run(*build(graph))))
    except Exception as error:
        parent.send(f"the error ...{' '.join(str(error).split())[-110:]}")


def outcome(run: Runner, graph: str) -> NDArray[Any] | str:
    """In a process of its own, since it may crash or hang."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=answer, args=(run, graph, theirs))
    child.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(PATIENCE_SECONDS) else "a hang"
    except EOFError:
        child.join()
        return f"a crash by signal {-(child.exitcode or 0)}"
    finally:
        child.kill()


def is_right(got: NDArray[Any] | str, bug: Bug) -> bool:
    if isinstance(got, str) or got.shape != np.shape(bug.expected):
        return False
    if bug.tolerance == 0:
        return got.tobytes() == np.asarray(bug.expected, got.dtype).tobytes()
    return bool(np.allclose(got, bug.expected, bug.tolerance, 0, equal_nan=True))


def words(value: ArrayLike) -> str:
    return value if isinstance(value, str) else f"{list(np.shape(value))} {np.ravel(value)[:8].tolist()}"


def show(bugs: Mapping[str, Bug], run: Runner, witnesses: Mapping[str, Runner], old: Collection[str] = ()) -> None:
    mended = 0
    for name in sys.argv[1:] or [name for name in bugs if name not in old]:
        bug = bugs[name]
        run_reference(*build("(float x = {1}) => (float y) { y = Neg(x) }"))  # Loads it once, for all the children.
        build(bug.graph)
        got = outcome(run, bug.graph)
        others = {"onnx.reference": run_reference, **witnesses}
        agreeing = [other for other, witness in others.items() if is_right(outcome(witness, bug.graph), bug)]
        mended += is_right(got, bug)
        verdict = "MENDED" if is_right(got, bug) else f"got {words(got)}"
        print(f"{name}: {verdict}; expected {words(bug.expected)}; as from {', '.join(agreeing) or 'no other'}")
    sys.exit(1 if mended else 0)
