"""Checks a kernel against a reference, over many shapes and with no tolerance to set.

assay.assert_correct(my_softmax, lambda x: x.softmax(-1), inputs=["f16[B, N]"], device="cuda")
"""

from assay._check import assert_close, assert_correct, check
from assay._errors import AssayError, ExportError
from assay._report import Finding, Report

__all__ = ["AssayError", "ExportError", "Finding", "Report", "assert_close", "assert_correct", "check"]
