"""Streams in memory."""

from __future__ import annotations

import os
from typing import Literal, TypedDict, cast

from numpy.typing import ArrayLike

from ._wire import Array, Buffer, Path, absolute, numbers, octets
from ._workers import Settings, call


class Info(TypedDict):
    """What `parallax info --json` says of a stream."""

    version: int
    kind: Literal["packed", "complete"]
    scheme: Literal["progressive", "joint"]
    effort: Literal["fast", "default", "best"]
    width: int
    height: int
    channels: int
    maxval: int
    source_format: str
    needs_reference: bool
    needs_previous: bool
    bytes: int


def pack(
    image: ArrayLike,
    reference: ArrayLike | None = None,
    *,
    effort: Literal["fast", "default", "best"] = "default",
    scheme: Literal["progressive", "joint"] = "progressive",
    maxval: int | None = None,
    device: str = "auto",
) -> bytes:
    """Return the stream of an image of uint8, uint16 or bool. It has been decoded once, as a proof.

    A reference that does not help is dropped. `maxval` is the value of white, if that is not the
    type's greatest. It also applies to a reference of the same type.
    """
    arrays = [numbers(image, "the image"), *_optional(reference)]
    (part,) = call(Settings(device), "pack", arrays, effort=effort, scheme=scheme, maxval=maxval)
    return part.arrays[0].tobytes()


def decode(stream: Buffer, reference: ArrayLike | None = None, *, device: str = "auto") -> Array:
    """Return the image in a stream's bytes, given the reference that it was packed against."""
    (part,) = call(Settings(device), "decode", [octets(stream), *_optional(reference)])
    return part.arrays[0]


def info(stream: Buffer | Path) -> Info:
    """Describe a stream, given its bytes or its path. That tests its checksum, but does not decode it."""
    if isinstance(stream, (str, os.PathLike)):
        (part,) = call(Settings(), "info.file", [octets(os.fsencode(absolute(stream)))])
    else:
        (part,) = call(Settings(), "info.stream", [octets(stream)])
    return cast(Info, part.fields["value"])


def _optional(reference: ArrayLike | None) -> list[Array]:
    return [] if reference is None else [numbers(reference, "the reference")]
