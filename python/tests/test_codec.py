from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

import numpy as np
import pytest
from scenes import SHIFT, Array, command, pair, same

import parallax

LEFT, RIGHT = pair(1)

LAYOUTS: dict[str, Callable[[Array], Array]] = {
    "gray": lambda a: a,
    "12 bits": lambda a: a.astype("u2") * 16 + 3,
    "8 bits in 16": lambda a: a.astype("u2"),
    "big-endian": lambda a: (a.astype("u2") * 200).astype(">u2"),
    "alpha": lambda a: np.dstack([a, ~a]),
    "reversed colour": lambda a: np.dstack([a, ~a, a // 2])[::-1, ::2, ::-1],
    "deep RGBA": lambda a: np.dstack([a, a, a, a]).astype("u2") * 257,
    "column-major": np.asfortranarray,
    "read-only": lambda a: np.broadcast_to(a[0], a.shape),
    "one pixel": lambda a: a[:1, :1],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_round_trip(layout: str) -> None:
    left, right = map(LAYOUTS[layout], (LEFT, RIGHT))
    before = right.copy()
    back = parallax.decode(parallax.pack(right, left, effort="fast"), left)
    assert same(back, before.astype(f"u{right.itemsize}"))
    assert same(right, before)
    assert back.flags.writeable
    assert back.flags.c_contiguous


def test_one_channel_and_booleans() -> None:
    assert same(parallax.decode(parallax.pack(LEFT[..., None])), LEFT)
    assert same(parallax.decode(bytearray(parallax.pack(LEFT > 128))), (LEFT > 128).astype("u1"))


def test_the_reference_is_used_and_checked() -> None:
    stream = parallax.pack(RIGHT, LEFT)
    assert len(stream) < len(parallax.pack(RIGHT)) / 2
    assert parallax.Info.__annotations__.keys() <= parallax.info(stream).keys()
    assert parallax.info(stream)["needs_reference"]
    with pytest.raises(parallax.Error, match="needs the reference"):
        parallax.decode(stream)
    with pytest.raises(parallax.Error, match="samples differ"):
        parallax.decode(stream, RIGHT)


@pytest.mark.parametrize("maxval", [4095, 4000])
def test_agrees_with_the_command_line_on_depth(tmp_path: Path, maxval: int) -> None:
    left, right = (view.astype("u2") * 15 for view in (LEFT, RIGHT))
    header = f"P5\n96 48\n{maxval}\n".encode()
    (tmp_path / "left.pgm").write_bytes(header + left.astype(">u2").tobytes())
    stream = parallax.pack(right, left, maxval=maxval)
    (tmp_path / "right.plx").write_bytes(stream)
    command("decode", tmp_path / "right.plx", "--ref", tmp_path / "left.pgm", "-o", tmp_path / "right.pgm")
    assert (tmp_path / "right.pgm").read_bytes() == header + right.astype(">u2").tobytes()
    assert parallax.info(tmp_path / "right.plx")["needs_reference"]
    assert same(parallax.decode(stream, left), right)


def test_match() -> None:
    disparity = parallax.disparity(LEFT, RIGHT)
    assert (disparity.dtype.name, disparity.shape) == ("float32", LEFT.shape)
    assert np.mean(abs(disparity[:, 16:] - SHIFT) < 0.5) > 0.95
    found = parallax.match([LEFT, RIGHT], range=(2, 9), confidence=True)
    assert found.range == (2, 9)
    assert found.confidence is not None
    assert 0 <= found.confidence.min() < found.confidence.max() <= 1
    with pytest.warns(RuntimeWarning, match="cannot be trusted"):
        parallax.disparity(pair(7, 120, 160)[0], np.zeros((120, 160), "u1"))


@pytest.mark.parametrize(
    ("function", "arguments", "options", "cause"),
    [
        (parallax.pack, [LEFT / 2], {}, "float64, not uint8"),
        (parallax.pack, [[[1, 2]]], {}, "int64, not uint8"),
        (parallax.pack, [None], {}, "not NoneType"),
        (parallax.pack, [LEFT, "left.png"], {}, "the reference must be an array of numbers, not str"),
        (parallax.pack, [LEFT[0]], {}, r"shape \[96\]"),
        (parallax.pack, [np.stack([LEFT] * 3)], {}, r"shape \[3 48 96\]"),
        (parallax.pack, [LEFT[None, None]], {}, "shape"),
        (parallax.pack, [LEFT[:0]], {}, "empty"),
        (parallax.pack, [np.zeros((1, 2**20 + 1), "u1")], {}, "too large"),
        (parallax.pack, [LEFT], {"effort": "most"}, "unknown effort"),
        (parallax.pack, [LEFT], {"maxval": 100}, "exceeds"),
        (parallax.pack, [LEFT], {"maxval": 4095}, "uint8 takes"),
        (parallax.pack, [LEFT], {"device": "abacus"}, "auto, gpu, gpu:N or cpu"),
        (parallax.decode, [b"not a stream"], {}, "not a Parallax stream"),
        (parallax.decode, [b""], {}, "stream"),
        (parallax.decode, ["a.plx"], {}, "parallax.read takes a path"),
        (parallax.disparity, [LEFT, RIGHT[1:]], {}, "96x47"),
        (parallax.disparity, [LEFT, RIGHT], {"range": 5}, "two whole numbers"),
        (parallax.disparity, [LEFT, RIGHT], {"range": (0, 1.5)}, "of type int"),
    ],
)
def test_bad_input(function: Callable[..., object], arguments: list[Any], options: dict[str, Any], cause: str) -> None:
    with pytest.raises(parallax.Error, match=cause):
        function(*arguments, **options)
