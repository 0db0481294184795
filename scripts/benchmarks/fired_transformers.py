"""A backend that only notes, in the file $ASSAY_FIRED, which of ONNX Runtime's transformers change each model."""

import os
import re
import tempfile
from typing import Any

import onnxruntime

LOG_INFORMATION = 1
seen: set[tuple[bytes, bytes]] = set()


def prepare(model: Any, device: str) -> None:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = LOG_INFORMATION
    options.intra_op_num_threads = 1
    with tempfile.TemporaryFile() as log, open(os.environ["ASSAY_FIRED"], "ab") as fired:
        os.dup2(log.fileno(), 2)
        try:
            onnxruntime.InferenceSession(model.SerializeToString(), options, enable_fallback=0)
        finally:
            log.seek(0)
            new = set(re.findall(rb"GraphTransformer (\S+) modified: (\d)", log.read())) - seen
            seen.update(new)
            fired.writelines(b"%s %s\n" % entry for entry in new)
    raise NotImplementedError("this backend runs nothing")
