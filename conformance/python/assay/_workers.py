"""Where the function runs.

Assay starts a worker for each job, and another after each crash. Each is the program _stand_in.py, which hands its
standard streams to a listener here. That serves them in a fork of a host process, which has loaded the function
once; or, if the function cannot be sent to one, in a thread of the caller's.
"""

import contextlib
import faulthandler
import functools
import os
import pickle
import select
import shlex
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import cloudpickle

from assay._runtime import FunctionRuntime, Kernel

# isort: split
from assay_worker.protocol import ParentLink
from assay_worker.serve import answer_all

STAND_IN = Path(__file__).with_name("_stand_in.py")
READY = b"ready"


def accept_all(listener: socket.socket, serve: Callable[[socket.socket, list[int]], None]) -> None:
    with contextlib.suppress(OSError):  # The listener is shut down.
        while True:
            connection, _ = listener.accept()
            serve(connection, socket.recv_fds(connection, 1, 3)[1])


def serve_in_thread(kernel: Kernel, connection: socket.socket, streams: list[int]) -> None:
    def serve() -> None:
        os.close(streams[2])
        with connection, contextlib.suppress(OSError, EOFError), open(streams[0], "rb") as requests:
            with open(streams[1], "wb") as replies:
                answer_all(ParentLink(requests, replies), lambda: FunctionRuntime(kernel))
            connection.sendall(b"0")

    threading.Thread(target=serve, daemon=True).start()


def watch_worker(kernel: Kernel, connection: socket.socket, streams: list[int]) -> None:
    """Forks the worker, kills it if its stand-in is killed, and tells that how it has ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    ended, alive = os.pipe()
    worker = os.fork()
    if worker == 0:
        os.setsid()
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        faulthandler.enable()
        answer_all(ParentLink.of_standard_streams(), lambda: FunctionRuntime(kernel))
        return
    for stream in (alive, *streams):
        os.close(stream)
    if ended not in select.select([connection.fileno(), ended], [], [])[0]:
        os.killpg(worker, signal.SIGKILL)
    connection.sendall(str(os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])).encode())


def host(listener_number: int, verdict_number: int) -> None:
    """The main function of the host process, which ends with its standard input."""
    with open(verdict_number, "wb") as verdict:
        try:
            sys.path[:] = pickle.load(sys.stdin.buffer)
            kernel = pickle.load(sys.stdin.buffer)
            if kernel.device is not None:
                import torch

                if torch.cuda.is_initialized():
                    raise RuntimeError("loading it starts CUDA, which a forked worker cannot use")
                torch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
        except Exception as error:
            verdict.write(f"{type(error).__name__}: {error}".encode())
            return
        verdict.write(READY)

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(fileno=listener_number)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        streams = socket.recv_fds(connection, 1, 3)[1]
        if os.fork() == 0:
            try:
                watch_worker(kernel, connection, streams)
            finally:
                os._exit(0)
        connection.close()
        for stream in streams:
            os.close(stream)


class Workers(contextlib.ExitStack):
    """Starts the host at once, so that it loads while the reference is exported."""

    def __init__(self, kernel: Kernel, folder: Path, is_isolated: bool) -> None:
        super().__init__()
        self._kernel = kernel
        self._listener = self.enter_context(socket.socket(socket.AF_UNIX))
        # A socket's path is short, so it is named from the folder, which is also the command's.
        directory = os.open(folder, os.O_RDONLY)
        self._listener.bind(f"/proc/self/fd/{directory}/workers")
        os.close(directory)
        self._listener.listen()
        self.command = shlex.join(["exec", sys.executable, "-I", "-S", str(STAND_IN), "workers"])
        self._verdict = self._start_host() if is_isolated else lambda: b""

    def _start_host(self) -> Callable[[], bytes]:
        try:
            job = pickle.dumps(sys.path) + cloudpickle.dumps(self._kernel)
        except Exception as error:
            message = f"{type(error).__name__}: {error}".encode()
            return lambda: message
        verdict, host_end = os.pipe()
        numbers = (self._listener.fileno(), host_end)
        packages = str(Path(__file__).parents[1])
        start = f"import sys; sys.path.append({packages!r}); import assay._workers as w; w.host{numbers}"
        process = subprocess.Popen(
            [sys.executable, "-u", "-c", start], stdin=subprocess.PIPE, pass_fds=numbers, start_new_session=True
        )
        os.close(host_end)
        self.enter_context(process)
        self.callback(process.kill)
        assert process.stdin is not None
        with contextlib.suppress(BrokenPipeError):  # Its verdict says why it has stopped reading.
            process.stdin.write(job)
            process.stdin.flush()
        reader = self.enter_context(os.fdopen(verdict, "rb"))
        return lambda: reader.read() or b"the process that loaded it has died"

    def start(self) -> str | None:
        """Returns why the function runs in this process, if it does."""
        verdict = self._verdict()
        if verdict == READY:
            return None
        serve = functools.partial(serve_in_thread, self._kernel)
        threading.Thread(target=accept_all, args=(self._listener, serve), daemon=True).start()
        self.callback(self._listener.shutdown, socket.SHUT_RDWR)
        return verdict.decode(errors="replace")
