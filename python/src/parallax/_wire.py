"""The messages on the worker's pipes. internal/app/worker/wire.go is the other side."""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Iterable, Mapping, Sequence
from io import FileIO
from typing import Any, NamedTuple, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error

Array = NDArray[Any]
Buffer = Union[bytes, bytearray, memoryview]
Path = Union[str, "os.PathLike[str]"]

_HEAD = struct.Struct("<III")  # the call's number, arrays, bytes of JSON
_LAYOUT = struct.Struct("<4sI3IQ")  # dtype, rank, shape, bytes
_MAX_ARRAYS, _MAX_RANK, _MAX_SIDE = 64, 3, 2**32 - 1
_SHORT_BYTES = 16 << 10  # copying that much costs less than waking the worker twice


class Part(NamedTuple):
    """One message of an answer."""

    fields: dict[str, Any]
    arrays: list[Array]


class Request:
    """A call, ready to be sent to any worker."""

    def __init__(self, fields: Mapping[str, object], arrays: Sequence[Array]) -> None:
        if len(arrays) > _MAX_ARRAYS:
            raise Error(f"{len(arrays)} arrays are too many for one call")
        try:
            text = _JSON.encode(fields).encode()
        except (TypeError, ValueError) as cause:
            raise Error(f"bad argument: {cause}") from None
        self._sizes = len(arrays), len(text)
        self._description = b"".join(map(_layout, arrays)) + text
        self._arrays = arrays

    def send(self, pipe: FileIO, number: int) -> None:
        pieces = [memoryview(_HEAD.pack(number, *self._sizes) + self._description), *map(_bytes_of, self._arrays)]
        if sum(map(len, pieces)) <= _SHORT_BYTES:
            pieces = [memoryview(b"".join(pieces))]
        for piece in pieces:
            _write(pipe, piece)


def receive(pipe: FileIO) -> tuple[int, Part]:
    """Read one message, straight into its arrays. Raise EOFError if the pipe ends."""
    number, count, text_bytes = _HEAD.unpack(_read(pipe, _HEAD.size))
    description = _read(pipe, count * _LAYOUT.size + text_bytes)
    arrays = []
    for dtype, rank, *shape, _ in _LAYOUT.iter_unpack(description[:-text_bytes]):
        array = np.empty(shape[:rank], dtype.rstrip(b"\0").decode())
        _fill(pipe, _bytes_of(array))
        if not array.dtype.isnative:
            array = array.byteswap(inplace=True).view(array.dtype.newbyteorder("="))
        arrays.append(array)
    return number, Part(json.loads(description[-text_bytes:]), arrays)


def numbers(value: ArrayLike, role: str) -> Array:
    """Return an array that can be sent. It is a copy only if the elements are not in row-major order."""
    try:
        array = np.asarray(value, order="C")
    except (TypeError, ValueError) as cause:
        raise Error(f"{role} is not an array: {cause}") from None
    if array.dtype.kind not in "buif" or array.itemsize > 8:
        kind = f"an array of {array.dtype}" if array.ndim else type(value).__name__
        raise Error(f"{role} must be an array of numbers, not {kind}")
    if array.ndim > _MAX_RANK or max(array.shape, default=0) > _MAX_SIDE:
        raise Error(f"{role} has the shape {array.shape}, which is too large")
    return array


def octets(data: Buffer) -> Array:
    try:
        return numbers(np.frombuffer(data, np.uint8), "the stream")
    except (TypeError, ValueError, BufferError):
        raise Error(f"a stream is bytes, not {type(data).__name__}; parallax.read takes a path") from None


def absolute(path: Path) -> str:
    """Return a path that means the same to the worker, whatever becomes of the current folder."""
    try:
        name = os.fsdecode(path)
        if b"\0" in os.fsencode(name) or not name:
            raise ValueError("it is empty or holds a zero")
        # Not abspath, which misreads .. after a symbolic link.
        return name if os.path.isabs(name) else os.path.join(os.getcwd(), name)
    except (TypeError, ValueError, OSError) as cause:
        raise Error(f"{path!r:.200} is not a usable path: {cause}") from None


def join_names(names: Iterable[str]) -> Array:
    return octets(b"".join(os.fsencode(name) + b"\0" for name in names))


def split_names(array: Array) -> list[str]:
    return os.fsdecode(array.tobytes()).split("\0")[:-1]


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"{value!r:.200} is not a number or a string")


_JSON = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=_plain)


def _layout(array: Array) -> bytes:
    padding = (0,) * (_MAX_RANK - array.ndim)
    return _LAYOUT.pack(array.dtype.str.encode(), array.ndim, *array.shape, *padding, array.nbytes)


def _bytes_of(array: Array) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _write(pipe: FileIO, data: memoryview) -> None:
    while data:
        data = data[pipe.write(data) :]


def _fill(pipe: FileIO, room: memoryview) -> None:
    while room:
        count = pipe.readinto(room)
        if not count:
            raise EOFError
        room = room[count:]


def _read(pipe: FileIO, count: int) -> bytearray:
    data = bytearray(count)
    _fill(pipe, memoryview(data))
    return data
