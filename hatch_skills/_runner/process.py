"""Runs a command with a deadline for its whole process tree, in constant memory."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from hatch_skills._runner.protocol import KEPT_AT_EACH_END, with_gap

# How long the children of a finished script may keep its output open.
_GRACE_SECONDS = 1.0


class Cancellation:
    """Lets another thread end a process, even before the process has started."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._is_cancelled = False
        self._kill: Callable[[], object] | None = None

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            if self._kill:
                self._kill()

    @contextmanager
    def ending_with(self, kill: Callable[[], object]) -> Iterator[None]:
        with self._lock:
            self._kill = kill
            if self._is_cancelled:
                kill()
        try:
            yield
        finally:
            with self._lock:
                self._kill = None


def run_process(
    command: list[str],
    cwd: Path,
    env: Mapping[str, str],
    stdin: str,
    timeout: float,
    cancellation: Cancellation,
) -> subprocess.CompletedProcess[str]:
    """Like `subprocess.run`, but it keeps only the start and the end of long output."""
    data, pipe = stdin.encode("utf-8", "replace"), subprocess.PIPE
    # In a session of its own, a script cannot prompt on the agent's terminal.
    process = subprocess.Popen(
        command, 0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env, start_new_session=True
    )
    stdout, stderr = _Output(), _Output()
    with _process_tree(process) as kill, cancellation.ending_with(kill):
        try:
            _start(_feed, process.stdin, data)
            readers = [_start(stdout.drain, process.stdout), _start(stderr.drain, process.stderr)]
            # `wait(timeout)` polls, which would add milliseconds to every short script.
            timed_out = not _finish([_start(process.wait)], min(timeout, threading.TIMEOUT_MAX))
            if timed_out or not _finish(readers, _GRACE_SECONDS):
                kill()
                _finish(readers, _GRACE_SECONDS)
        except BaseException:
            kill()
            raise
    if timed_out:
        process.wait()
        raise subprocess.TimeoutExpired(command, timeout, str(stdout), str(stderr))
    return subprocess.CompletedProcess(command, process.returncode, str(stdout), str(stderr))


class _Output:
    def __init__(self) -> None:
        self._start = self._end = b""
        self._size = 0

    def drain(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.read(1 << 16):
                room = KEPT_AT_EACH_END - len(self._start)
                self._start += chunk[:room]
                self._end = (self._end + chunk[room:])[-KEPT_AT_EACH_END:]
                self._size += len(chunk)

    def __str__(self) -> str:
        if left_out := self._size - len(self._start) - len(self._end):
            return with_gap(_decode(self._start), left_out, "bytes", _decode(self._end))
        return _decode(self._start + self._end)


def _decode(data: bytes) -> str:
    return data.decode("utf-8", "replace").replace("\r\n", "\n")


def _feed(stream: IO[bytes], data: bytes) -> None:
    # A script need not read its input.
    with suppress(OSError), stream:
        rest = memoryview(data)
        while rest:
            rest = rest[stream.write(rest) :]


def _start(work: Callable[..., object], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _finish(threads: list[threading.Thread], seconds: float) -> bool:
    for thread in threads:
        thread.join(seconds)
        if thread.is_alive():
            return False
    return True


@contextmanager
def _process_tree(process: "subprocess.Popen[bytes]") -> Iterator[Callable[[], object]]:
    """Yield a function that ends the process and its descendants."""
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(int(process._handle)))
        try:
            yield lambda: (kernel.TerminateJobObject(job, 1), process.kill())
        finally:
            kernel.CloseHandle(job)
    else:

        def kill() -> None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

        yield kill
