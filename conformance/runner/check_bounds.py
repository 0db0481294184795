"""Checks a runtime against the cases of `assay export`: python3 check_bounds.py [FOLDER]. Put yours in `run`."""

import sys
from pathlib import Path
from typing import Any

import onnx
import onnxruntime


def run(model: Path, inputs: list[Any]) -> Any:
    session = onnxruntime.InferenceSession(model)
    return session.run(None, {port.name: x for port, x in zip(session.get_inputs(), inputs, strict=True)})


def load(data: Path, role: str) -> list[Any]:
    files = [data / f"{role}_{k}.pb" for k in range(len(list(data.glob(f"{role}_*.pb"))))]
    return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]


def is_within(y: Any, lower: Any, upper: Any) -> bool:
    if (y.shape, y.dtype) != (lower.shape, lower.dtype):
        return False
    return bool(((lower <= y) & (y <= upper) | (y != y) & (lower != lower)).all())  # Only a NaN differs from itself.


counts = {"right": 0, "wrong": 0, "refused": 0}
for data in sorted(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parent).glob("test_*/test_data_set_*")):
    try:
        outputs = run(data.parent / "model.onnx", load(data, "input"))
    except Exception:
        counts["refused"] += 1
        continue
    bounded = zip(outputs, load(data, "lower"), load(data, "upper"), strict=True)
    verdict = "right" if all(is_within(*output) for output in bounded) else "wrong"
    counts[verdict] += 1
    if verdict == "wrong":
        print("wrong:", data)
print(counts)
sys.exit(counts["wrong"] > 0 or counts["right"] == 0)
