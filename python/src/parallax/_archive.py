"""Streams in files, which are decoded with the references and earlier frames that they need."""

from __future__ import annotations

import operator
import os
import pathlib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import SupportsIndex, Union

from ._errors import Error, MissingImageError
from ._wire import Array, Path, absolute, join_names, octets, split_names
from ._workers import DEFAULT_CACHE_BYTES, Settings, call

Key = Union[str, "os.PathLike[str]", SupportsIndex]


def read(path: Path, reference: Path | None = None, *, indices: bool = False, device: str = "auto") -> Array:
    """Return the image in a stream, or in an image file that an archive holds unchanged.

    `reference` is a file or a folder, for a stream that does not record where its reference is.
    A palette image gives its colours, or with `indices` its indices.
    """
    return read_many([path], reference, indices=indices, device=device)[0]


def read_many(
    paths: Iterable[Path], reference: Path | None = None, *, indices: bool = False, device: str = "auto"
) -> list[Array]:
    """Like `read` for each path, but on every core or the GPU, and in the order that shares the most work."""
    _refuse_single(paths)
    return _read(Settings(device), ["", _optional(reference), ""], [absolute(path) for path in paths], indices)


class Archive(Mapping[str, Array]):
    """A folder that `parallax pack` wrote, as a mapping from the original images' paths to arrays.

    It also takes an image's place in its order, so it is a PyTorch data set as it is. It pickles,
    and works from threads and in forked or spawned processes. The folder is listed once, here.

    `reference` and `pairs` are `decode`'s --ref and --pairs, for streams that do not record where
    their references are. A palette image gives its colours, or with `indices` its indices.
    `threads` bounds the cores of each process that reads, and `cache_bytes` the frames that it keeps.
    """

    def __init__(
        self,
        folder: Path,
        reference: Path | None = None,
        *,
        pairs: Path | None = None,
        indices: bool = False,
        device: str = "auto",
        threads: int = 0,
        cache_bytes: int = DEFAULT_CACHE_BYTES,
    ) -> None:
        self._folder = absolute(folder)
        self._sources = [self._folder, _optional(reference), _optional(pairs)]
        self._indices = indices
        self._settings = Settings(device, threads, cache_bytes)
        (part,) = call(self._settings, "list", [octets(os.fsencode(self._folder))])
        names, self._files = map(split_names, part.arrays)
        self._places = {name: place for place, name in enumerate(names)}

    def __getitem__(self, key: Key) -> Array:
        return self.read_many([key])[0]

    def read_many(self, keys: Iterable[Key]) -> list[Array]:
        """Return many images, on every core or the GPU, and in the order that shares the most work."""
        _refuse_single(keys)
        return _read(self._settings, self._sources, [self._file(key) for key in keys], self._indices)

    __getitems__ = read_many  # PyTorch's DataLoader asks this for a whole batch

    def path(self, key: Key) -> pathlib.Path:
        """Return the file that holds an image: its stream, or its copy."""
        return pathlib.Path(self._file(key))

    def __contains__(self, key: object) -> bool:
        return self._place(key) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __eq__(self, other: object) -> bool:  # Mapping's would decode every image
        return isinstance(other, Archive) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self._folder)

    def __repr__(self) -> str:
        return f"<parallax.Archive {self._folder!r} of {len(self)} images>"

    def _place(self, key: object) -> int | None:
        if not isinstance(key, (str, os.PathLike)):
            return None
        if key not in self._places:
            name = pathlib.PurePath(key).as_posix()
            spellings = name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
            return next((self._places[s] for s in spellings if s in self._places), None)
        return self._places[os.fspath(key)]

    def _file(self, key: Key) -> str:
        if isinstance(key, (str, os.PathLike)):
            place = self._place(key)
        elif not isinstance(key, SupportsIndex):
            raise MissingImageError(f"an image is named by a path or a whole number, not by {key!r}")
        elif not -len(self) <= (place := operator.index(key)) < len(self):
            place = None
        if place is None:
            example = f", such as {next(iter(self))!r}" if self._places else ""
            raise MissingImageError(f"{self._folder} has no image {key!r}; it has {len(self)}{example}")
        return os.path.join(self._folder, self._files[place])


def _read(settings: Settings, sources: Sequence[str], paths: Sequence[str], indices: bool) -> list[Array]:
    images: dict[int, Array] = {}
    for part in call(settings, "read", [join_names(sources), join_names(paths)], indices=indices):
        (image,), (first, *repeats) = part.arrays, part.fields["value"]
        images[first] = image
        images.update((place, image.copy()) for place in repeats)
    return [images[place] for place in range(len(paths))]


def _optional(path: Path | None) -> str:
    return "" if path is None else absolute(path)


def _refuse_single(paths: object) -> None:
    if isinstance(paths, (str, os.PathLike)):
        raise Error(f"read_many takes a list, not the one path {paths!r}")
