"""One worker process, which any number of threads may call at once."""

from __future__ import annotations

import contextlib
import itertools
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from io import FileIO
from multiprocessing.util import Finalize

from _parallax_command import BINARY

from ._errors import Error
from ._wire import Part, Request, receive

if sys.platform == "linux":
    import fcntl


class WorkerLostError(Exception):
    """The worker ended before it had answered."""


class Worker:
    """A process and its pipes. It has no thread of its own: one of the callers reads for all."""

    def __init__(self, arguments: Sequence[str]) -> None:
        try:
            self._process, self._requests, self._answers = _start(arguments)
        except OSError as cause:
            raise Error(f"cannot start {BINARY}: {cause}") from cause
        self.stopped = False
        """Whether this process ended it, as opposed to a crash or someone else."""
        self._numbers = itertools.count()
        self._sending = threading.Lock()
        self._turn = threading.Condition(threading.Lock())
        self._reading = self._lost = False
        self._inbox: dict[int, list[Part]] = {}
        # Unlike atexit, this also runs in the children of multiprocessing, and never in a fork.
        Finalize(self, _release, (self._process, self._requests, self._answers), exitpriority=-100)

    @property
    def usable(self) -> bool:
        return not (self._lost or self.stopped or self._answers.closed)

    def call(self, request: Request) -> list[Part]:
        """Return the whole answer. After any exception the worker is gone."""
        try:
            with self._sending:
                number = next(self._numbers) % 2**32
                try:
                    request.send(self._requests, number)
                except BaseException as cause:  # no other request may follow half of one
                    self._abandon(cause)
                    raise
            return self._collect(number)
        except (OSError, EOFError) as cause:
            if not _is_pipe_failure(cause):
                self.stop()
                raise
            self._abandon(cause)
            status = self._process.returncode
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise WorkerLostError(f"the worker process {how}") from None
        except BaseException:  # such as Ctrl-C, which must also stop the work
            self.stop()
            raise

    def stop(self) -> None:
        """End the process. Its pipes stay open until no thread can be using them."""
        self.stopped = self.stopped or not self._lost
        self._process.kill()
        self._process.wait()

    def disown(self) -> None:
        """Let go, in a forked child, so that the worker still ends with the parent."""
        self.stopped, self._process.returncode = True, 0
        self._requests.close()
        self._answers.close()

    def _abandon(self, cause: BaseException) -> None:
        if _is_pipe_failure(cause) and not self._lost:
            self._lost = True
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(1)  # for its own status
        self.stop()

    def _collect(self, number: int) -> list[Part]:
        while True:
            with self._turn:
                while not (complete := self._is_complete(number)) and self._reading and self.usable:
                    self._turn.wait(0.25)  # a reader that is interrupted may fail to notify
                if complete:
                    return self._inbox.pop(number)
                if not self.usable:
                    raise EOFError
                self._reading = True
            try:
                addressee, part = receive(self._answers)
            except BaseException as cause:  # no other reader may start in the middle of a message
                self._abandon(cause)
                raise
            with self._turn:
                self._inbox.setdefault(addressee, []).append(part)
                self._reading = False
                self._turn.notify_all()

    def _is_complete(self, number: int) -> bool:
        return number in self._inbox and "end" in self._inbox[number][-1].fields


def _is_pipe_failure(cause: BaseException) -> bool:
    """Tell the pipes' own errors from one that a signal's handler raises, such as TimeoutError."""
    return isinstance(cause, (EOFError, BrokenPipeError)) or type(cause) is OSError


def _start(arguments: Sequence[str]) -> tuple[subprocess.Popen[bytes], FileIO, FileIO]:
    with contextlib.ExitStack() as theirs, contextlib.ExitStack() as ours:
        source, sink = os.pipe()
        stdin, requests = theirs.enter_context(FileIO(source)), ours.enter_context(FileIO(sink, "w"))
        source, sink = os.pipe()
        answers, stdout = ours.enter_context(FileIO(source)), theirs.enter_context(FileIO(sink, "w"))
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW
        else:
            flags = 0
            os.set_blocking(stdin.fileno(), False)  # so that Go waits for requests without holding a core's thread
        if sys.platform == "linux":
            with contextlib.suppress(OSError):  # only a hint: a frame then takes fewer turns
                fcntl.fcntl(answers, 1031, 256 << 10)  # F_SETPIPE_SZ, which has a name from Python 3.10
        process = subprocess.Popen(
            [BINARY, "worker", *arguments],
            stdin=stdin,
            stdout=stdout,
            cwd=os.path.dirname(BINARY),
            start_new_session=True,  # Ctrl-C is Python's to handle
            creationflags=flags,
        )
        ours.pop_all()
    return process, requests, answers


def _release(process: subprocess.Popen[bytes], *pipes: FileIO) -> None:
    process.kill()
    process.wait()
    for pipe in pipes:
        pipe.close()
