"""Generated images, and the command line that the wheel installs."""

from __future__ import annotations

import subprocess
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]

FRAMES, SHIFT = 4, 5
NAMES = [f"{side}/{frame:03}.png" for side in ("left", "right") for frame in range(FRAMES)]
COMMAND = Path(sysconfig.get_path("scripts"), "parallax")


def pair(seed: int, height: int = 48, width: int = 96) -> tuple[Array, Array]:
    """Return a textured wall at a disparity of SHIFT."""
    noise = np.random.default_rng(seed).integers(0, 64, (height + 1, width + SHIFT + 1), np.uint8)
    wall = noise[1:, 1:] + noise[1:, :-1] + noise[:-1, 1:] + noise[:-1, :-1]
    return wall[:, :width], wall[:, SHIFT:]


def original(name: str) -> Array:
    return pair(int(Path(name).stem))[name.startswith("right")]


def same(a: Array, b: Array) -> bool:
    return a.dtype == b.dtype and np.array_equal(a, b)


def save(path: Path, image: Array) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Without compression, so that pack never keeps a PNG file for being the smaller.
    Image.fromarray(image).save(path, compress_level=0, subsampling=0)


def command(*arguments: str | Path) -> None:
    subprocess.run([COMMAND, *arguments], check=True, stdout=subprocess.DEVNULL)
