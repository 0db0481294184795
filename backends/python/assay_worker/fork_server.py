"""Imports an adapter once, and forks a worker for each request. backends/worker/fork_server.h is the other end."""

import contextlib
import gc
import importlib
import os
import signal
import socket
import struct

NUMBER = struct.Struct("=i")


def watch_worker(worker: int, status: socket.socket) -> None:
    """Tells how it has ended, and keeps its id from being reused until Assay hangs up."""
    with contextlib.suppress(OSError):
        status.sendall(NUMBER.pack(worker))
        ending = os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
        assert ending is not None
        status.sendall(NUMBER.pack(ending.si_status if ending.si_code == os.CLD_EXITED else -ending.si_status))
        status.recv(1)
    os.waitpid(worker, 0)


def import_for_forks(adapter: str) -> None:
    """Exits if the adapter's libraries keep threads."""
    importlib.import_module(f"assay_worker.adapters.{adapter}")
    # A worker imports this only for a model that needs it. ONNX Runtime can do without the package.
    with contextlib.suppress(ModuleNotFoundError):
        importlib.import_module("assay_worker.encoded")
    gc.freeze()  # Or each worker would go through all of it when it exits.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    # A library that is fit for forks stops its threads at the first. A worker would lack any that are left.
    if os.fork() == 0:
        os._exit(0)
    if len(os.listdir("/proc/self/task")) > 1:
        os._exit(1)


def fork_workers(adapter: str) -> None:
    """Returns only in a worker, whose standard streams are then those of the request."""
    import_for_forks(adapter)
    requests = socket.socket(fileno=os.dup(0))
    requests.sendall(b".")
    while True:
        group, descriptors, _, _ = socket.recv_fds(requests, NUMBER.size, 4)
        if not group:
            os._exit(0)
        if os.fork() == 0:
            break
        for descriptor in descriptors:
            os.close(descriptor)

    requests.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    *streams, status = descriptors
    worker = os.fork()
    if worker == 0:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
    for stream in streams:
        os.close(stream)
    with socket.socket(fileno=status) as connection:
        if worker == 0:
            return
        try:
            os.setpgid(worker, *NUMBER.unpack(group))
            watch_worker(worker, connection)
        finally:
            os._exit(0)
