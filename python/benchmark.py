"""Times a call's overhead, and reading frames beside the Go API, cv2.imread and JPEG XL.

    python python/benchmark.py FOLDER

FOLDER has left/ and right/, with PNG files of the same names. The wheel must be installed, and Go.
cv2 and imagecodecs (for JPEG XL) are timed if they are installed; conda-forge has opencv and imagecodecs.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Callable

import numpy as np

import parallax
from _parallax_command import BINARY

ROOT = Path(__file__).resolve().parents[1]
GO_API = "Go API"

Timer = Callable[[Sequence[Path]], float]
"""Returns the seconds that reading a view takes, given its stream and then any reference's."""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_parallax(streams: Sequence[Path]) -> float:
    for stream in streams:  # a file with a new time is not in the cache
        os.utime(stream, ns=(0, time.time_ns()))
    return seconds(lambda: [parallax.read(stream, device="cpu") for stream in streams])


def go_timer(scratch: Path, stack: contextlib.ExitStack) -> Timer:
    subprocess.run(["go", "build", "-trimpath", "-o", scratch, "./internal/tools/timedecode"], cwd=ROOT, check=True)
    go = subprocess.Popen([scratch / "timedecode"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    stack.enter_context(go)

    def timer(streams: Sequence[Path]) -> float:
        assert go.stdout
        print(*streams, sep="\t", file=go.stdin, flush=True)
        return float(go.stdout.readline())

    return timer


def peer_timers(originals: dict[Path, Path]) -> dict[str, Timer]:
    timers: dict[str, Timer] = {}
    with contextlib.suppress(ImportError):
        import cv2

        timers[f"cv2.imread {cv2.__version__}, PNG"] = lambda streams: seconds(
            lambda: [cv2.imread(str(originals[stream]), cv2.IMREAD_UNCHANGED) for stream in streams]
        )
    with contextlib.suppress(ImportError):
        import imagecodecs

        for stream, original in originals.items():
            encoded = imagecodecs.jpegxl_encode(parallax.read(original), lossless=True, effort=7)
            stream.with_suffix(".jxl").write_bytes(encoded)
        timers[f"{imagecodecs.jpegxl_version()}, effort 7"] = lambda streams: seconds(
            lambda: [
                imagecodecs.jpegxl_decode(stream.with_suffix(".jxl").read_bytes(), numthreads=os.cpu_count())
                for stream in streams
            ]
        )
    return timers


def report_overhead(go: Timer, scratch: Path, calls: int = 1000) -> None:
    tiny = scratch / "tiny.plx"
    data = parallax.pack(np.arange(64, dtype=np.uint8).reshape(8, 8))
    tiny.write_bytes(data)
    python = statistics.median(seconds(lambda: parallax.decode(data)) for _ in range(calls))
    work = statistics.median(go([tiny]) for _ in range(calls))
    print(f"Decoding 8x8 pixels takes {1e3 * python:.3f} ms, and {1e3 * work:.3f} ms in Go")


def report_reading(title: str, timers: dict[str, Timer], jobs: list[list[Path]], rounds: int) -> None:
    """Readers take turns, so that a change in the machine's speed falls on all. Each job's best round counts."""
    times = [[[timer(job) for timer in timers.values()] for job in jobs] for _ in range(rounds)]
    means = dict(zip(timers, np.min(times, axis=0).mean(axis=0)))
    print(f"\n{title}")
    for name, mean in means.items():
        print(f"  {name:32} {1e3 * mean:8.2f} ms  {mean / means[GO_API]:5.2f} x Go")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--effort", default="default", choices=["fast", "default", "best"])
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        pack = ["pack", options.folder, "-o", scratch / "archive", "--pair", "right=left", "--effort", options.effort]
        subprocess.run([BINARY, *pack, "-q"], check=True)
        archive = parallax.Archive(scratch / "archive", device="cpu")
        names = [name for name in archive if name.startswith(("left/", "right/"))]
        pairs = [[archive.path(n), archive.path(n.replace("right/", "left/"))] for n in names if n.startswith("right/")]
        go = go_timer(scratch, stack)
        peers = peer_timers({archive.path(name): options.folder / name for name in names})
        timers = {GO_API: go, "parallax.read": time_parallax, **peers}

        report_overhead(go, scratch)
        report_reading("A left frame", timers, [pair[1:] for pair in pairs], options.rounds)
        report_reading("A pair", timers, pairs, options.rounds)
        parallax.close()
        batch = seconds(lambda: archive.read_many(names))
        print(f"\nread_many on a new worker: {1e3 * batch / len(pairs):.2f} ms a pair")


if __name__ == "__main__":
    main()
