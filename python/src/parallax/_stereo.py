"""Disparity from rectified views."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error
from ._wire import numbers
from ._workers import Settings, call


class Match(NamedTuple):
    """Describes the left one of two views, or the centre one of more."""

    disparity: NDArray[np.float32]
    confidence: NDArray[np.float32] | None
    """If asked for: from 0, where the disparity is inferred from its neighbours, towards 1."""
    range: tuple[int, int]
    """The least and the greatest disparity that was considered."""


def disparity(
    left: ArrayLike, right: ArrayLike, *, range: tuple[int, int] | None = None, device: str = "auto"
) -> NDArray[np.float32]:
    """Return d for each pixel of the left view: its column x shows what the right view's x - d does.

    `range` holds the least and the greatest disparity to consider. By default they are found.
    """
    return match([left, right], range=range, device=device).disparity


def match(
    views: Iterable[ArrayLike],
    *,
    range: tuple[int, int] | None = None,
    confidence: bool = False,
    method: Literal["default", "ssd", "scharstein", "general", "plain"] = "default",
    baseline: int = 1,
    iterations: int = 0,
    sigma: float = 0,
    device: str = "auto",
) -> Match:
    """Match two views, or an odd number that are evenly spaced, from left to right.

    The options are those of `parallax disparity`. 0 stands for the default of `iterations` and `sigma`.
    """
    if range is not None and np.shape(range) != (2,):
        raise Error(f"the range must be two whole numbers, such as (0, 63), not {range!r}")
    (part,) = call(
        Settings(device),
        "match",
        [numbers(view, f"view {i}") for i, view in enumerate(views, 1)],
        range=None if range is None else {"min": range[0], "max": range[1]},
        confidence=confidence,
        method=method,
        baseline=baseline,
        iterations=iterations,
        sigma=sigma,
    )
    lowest, highest = part.fields["value"]
    return Match(part.arrays[0], part.arrays[1] if len(part.arrays) > 1 else None, (lowest, highest))
