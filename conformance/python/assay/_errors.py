class AssayError(Exception):
    """The check could not be made. It says nothing about the function."""


class ExportError(AssayError):
    """A PyTorch reference has no faithful form in ONNX."""
