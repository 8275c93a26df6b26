"""This process's workers: one for each choice of settings, started when it is needed."""

from __future__ import annotations

import numbers
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Sequence
from dataclasses import dataclass

from ._errors import Error
from ._wire import Array, Part, Request
from ._worker import Worker, WorkerLostError

DEFAULT_CACHE_BYTES = 256 << 20


@dataclass(frozen=True)
class Settings:
    device: str = "auto"
    threads: int = 0
    cache_bytes: int = DEFAULT_CACHE_BYTES

    def __post_init__(self) -> None:
        if not isinstance(self.device, str) or not self.device.isprintable():
            raise Error(f"the device must be auto, gpu, gpu:N or cpu, not {self.device!r}")
        for name, value in (("threads", self.threads), ("cache_bytes", self.cache_bytes)):
            if not isinstance(value, (int, numbers.Integral)) or not 0 <= value < 2**63:
                raise Error(f"{name} must be a whole number from 0, not {value!r}")

    def arguments(self) -> list[str]:
        return [f"--device={self.device}", f"--threads={self.threads:d}", f"--cache={self.cache_bytes:d}"]


_current: dict[Settings, Worker] = {}
_with_pipes: weakref.WeakSet[Worker] = weakref.WeakSet()
_changing = threading.RLock()


def call(settings: Settings, op: str, arrays: Sequence[Array], **options: object) -> list[Part]:
    """Return the parts of an answer, and pass on its warnings."""
    *parts, end = _ask(settings, Request({"op": op, **options}, arrays))
    for part in parts:
        for warning in part.fields.get("warnings", ()):
            warnings.warn(warning, RuntimeWarning, stacklevel=3)
    if "error" in end.fields:
        raise Error(end.fields["error"])
    return parts


def close() -> None:
    """End the worker processes now, which frees their memory and GPUs. The next call starts another."""
    with _changing:
        while _current:
            _current.popitem()[1].stop()


def _ask(settings: Settings, request: Request) -> list[Part]:
    """Calls change nothing, so one whose worker is lost is made again, unless it seems to be the cause."""
    crashed = False
    while True:
        worker = _worker(settings)
        try:
            return worker.call(request)
        except WorkerLostError as lost:
            if crashed and not worker.stopped:
                raise Error(f"{lost}, and so did the one before it; it may lack memory") from None
            crashed = crashed or not worker.stopped


def _worker(settings: Settings) -> Worker:
    with _changing:
        worker = _current.get(settings)
        if worker is None or not worker.usable:
            worker = _current[settings] = Worker(settings.arguments())
            _with_pipes.add(worker)
        return worker


def _disown_all() -> None:
    for worker in _with_pipes:
        worker.disown()
    _with_pipes.clear()
    _current.clear()
    _changing.release()


if sys.platform != "win32":
    # The lock keeps a fork from taking the pipes of a worker that is just starting.
    os.register_at_fork(before=_changing.acquire, after_in_parent=_changing.release, after_in_child=_disown_all)
