"""The `assay` program that comes with this package."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from assay._errors import AssayError

HOME = Path(__file__).parent / "_home"
PROGRAM = HOME / "bin/assay"
WORKER_MODULES = HOME / "share/assay/python"
BAD_INPUT = 2


def environment() -> dict[str, str]:
    """The adapters then run in this Python, whether or not its environment is activated."""
    return {**os.environ, "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])}


def run(arguments: list[str], folder: Path) -> tuple[int, str]:
    """The exit status, and what it printed for people."""
    # In a session of its own, it gets Ctrl-C once: from here, which also works in a notebook.
    with subprocess.Popen(
        [PROGRAM, *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment(),
        start_new_session=True,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            printed, remarks = process.communicate()
        except BaseException:
            process.send_signal(signal.SIGTERM)
            process.communicate()
            raise
    if process.returncode == BAD_INPUT or not printed:
        raise AssayError(remarks.strip().removeprefix("assay: "))
    return process.returncode, printed


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execve(PROGRAM, ["assay", *sys.argv[1:]], environment())
