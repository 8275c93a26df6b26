"""The worker's life. These tests find it as a user would, among a process's children."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable

import pytest
from scenes import NAMES, original, pair, same

import parallax

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they read /proc")


def status(pid: int) -> list[str]:
    """Return the state, the parent and so on of a parallax process, or nothing."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().partition(" (parallax) ")[2].split()
    except OSError:
        return []


def workers(parent: int) -> list[int]:
    return [int(pid) for pid in os.listdir("/proc") if pid.isdigit() and status(int(pid))[1:2] == [str(parent)]]


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def only_worker() -> int:
    parallax.close()
    assert workers(os.getpid()) == []
    parallax.pack(pair(0)[0][:1, :1])
    (pid,) = workers(os.getpid())
    return pid


def read_all(archive: parallax.Archive) -> list[int]:
    assert all(same(archive[name], original(name)) for name in NAMES)
    return workers(os.getpid())


def test_threads_share_one_worker(folder: Path) -> None:
    pid, archive = only_worker(), parallax.Archive(folder / "archive")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(read_all, [archive] * 24)) == [[pid]] * 24


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_children_have_their_own_worker_and_end_it(folder: Path, method: str) -> None:
    pid, archive = only_worker(), parallax.Archive(folder / "archive")
    assert pickle.loads(pickle.dumps(archive)) == archive
    with ThreadPoolExecutor(1) as threads:
        busy = threads.map(read_all, [archive] * 8)  # so that a fork comes in the middle of a call
        with multiprocessing.get_context(method).Pool(1) as pool:
            (theirs,) = pool.apply_async(read_all, [archive]).get(60)
            pool.close()
            pool.join()
        assert list(busy) == [[pid]] * 8
    assert theirs != pid
    assert status(theirs) == []


def test_a_dead_worker_is_replaced(folder: Path) -> None:
    archive = parallax.Archive(folder / "archive")
    for in_a_call in (False, True):
        pid = only_worker()
        os.kill(pid, signal.SIGSTOP if in_a_call else signal.SIGKILL)
        with ThreadPoolExecutor(3) as pool:
            calls = pool.map(read_all, [archive] * 3)
            if in_a_call:
                time.sleep(0.1)
                os.kill(pid, signal.SIGKILL)
            assert len(list(calls)) == 3
        assert status(pid) == []


def test_a_worker_that_keeps_dying_is_an_error(monkeypatch: pytest.MonkeyPatch) -> None:
    parallax.close()
    monkeypatch.setattr("parallax._worker.BINARY", "/bin/false")
    with pytest.raises(parallax.Error, match="ended with status 1"):
        parallax.decode(b"")
    monkeypatch.setattr("parallax._worker.BINARY", "/nowhere/parallax")
    with pytest.raises(parallax.Error, match="cannot start /nowhere"):
        parallax.decode(b"")


@pytest.mark.parametrize("side", [8, 1000], ids=["while waiting", "while sending"])
def test_ctrl_c_stops_the_work_and_spares_other_threads(folder: Path, side: int) -> None:
    pid, archive = only_worker(), parallax.Archive(folder / "archive")
    image = pair(0, side, side)[0]
    os.kill(pid, signal.SIGSTOP)  # stands for long work
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupt = threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(read_all, archive)
        interrupt.start()
        with pytest.raises(KeyboardInterrupt):
            parallax.pack(image)
        assert other.result(60) != [pid]
    signal.signal(signal.SIGINT, handler)
    assert status(pid) == []
    assert len(read_all(archive)) == 1


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_the_worker_ends_with_python_although_a_fork_lives_on(ending: str) -> None:
    script = f"""
import os, parallax
parallax.pack([[True]])
print(flush=True)
input()
if os.fork() == 0:
    os.read(0, 1)
    os._exit(0)
{ending}
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        assert python.stdin
        assert python.stdout
        python.stdout.readline()
        (pid,) = workers(python.pid)
        os.write(python.stdin.fileno(), b"\n")
        python.wait(60)
        wait_until(lambda: status(pid)[:1] in ([], ["Z"]))
