"""Rate-adaptive LDPC accumulate codes, for Slepian-Wolf coding of any binary data.

A syndrome is a list of 64-bit words. Every prefix of it is the syndrome of a code of lower rate,
and the whole of it determines the bits.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import Error
from ._wire import Array, Part, numbers
from ._workers import Settings, call

__all__ = ["WORD_BITS", "Checks", "Code", "Solution", "Syndrome"]

WORD_BITS = 64
"""The syndrome bits in one step of the rate."""


class Syndrome(NamedTuple):
    """What an encoder sends."""

    words: NDArray[np.uint64]
    checksum: int | None = None
    """Tells the codeword from others that meet a prefix. With none, any that meets all the words is accepted."""

    def prefix(self, words: int) -> Syndrome:
        """Return the syndrome of the code of that many words."""
        return Syndrome(self.words[:words], self.checksum)


class Solution(NamedTuple):
    """The outcome of decoding."""

    bits: NDArray[np.uint8] | None
    """The codeword, or None if the syndrome was too short."""
    words: int
    """The length of the prefix that decoded."""
    iterations: int
    """The sweeps that decoded it, or else that the last attempt made."""
    llr: NDArray[np.float32] | None
    """That attempt's posteriors, if they were asked for."""


class Checks(NamedTuple):
    """Parity checks, as compressed rows: the XOR of the bits indices[indptr[i]:indptr[i + 1]] is values[i]."""

    indptr: NDArray[np.int32]
    indices: NDArray[np.int32]
    values: NDArray[np.uint8]


@dataclass(frozen=True)
class Code:
    """The ladder of codes of `length` bits that is best at `rate`, in syndrome bits a source bit.

    The profile "flat" is for bits that are equally reliable, and "mixed" for bits of which some are
    nearly certain. Those that end in "-v1" are the first release's, for syndromes stored then.
    """

    length: int
    rate: float
    profile: Literal["flat", "mixed", "flat-v1", "mixed-v1"] = "flat"
    device: str = "auto"
    words: int = field(init=False)
    """The length of a whole syndrome."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "words", self._call("code").fields["value"])

    def encode(self, bits: ArrayLike) -> Syndrome:
        """Return the whole syndrome of `length` bits, each 0 or 1."""
        part = self._call("encode", _vector(bits, np.uint8, "the bits"))
        return Syndrome(part.arrays[0], part.fields["value"])

    def decode(
        self,
        llr: ArrayLike,
        syndrome: Syndrome,
        *,
        fixed_rate: bool = False,
        iterations: int = 100,
        posteriors: bool = False,
    ) -> Solution:
        """Decode by belief propagation, given ln(P(0)/P(1)) for each bit.

        It searches for the shortest prefix that decodes. With `fixed_rate`, or with no checksum,
        it makes one attempt with all the words. `iterations` bounds the sweeps of an attempt.
        """
        llrs = numbers(llr, "the LLRs")[np.newaxis]
        return self.decode_many(llrs, [syndrome], fixed_rate=fixed_rate, iterations=iterations, posteriors=posteriors)[
            0
        ]

    def decode_many(
        self,
        llrs: ArrayLike,
        syndromes: Sequence[Syndrome],
        *,
        fixed_rate: bool = False,
        iterations: int = 100,
        posteriors: bool = False,
    ) -> list[Solution]:
        """Like `decode` for each row of LLRs and its syndrome, but on every core or the GPU."""
        words = [_vector(syndrome.words, np.uint64, "the syndrome's words") for syndrome in syndromes]
        part = self._call(
            "decode",
            numbers(llrs, "the LLRs").astype(np.float32, copy=False),
            np.concatenate([np.empty(0, np.uint64), *words]),
            words=[len(each) for each in words],
            checksums=[syndrome.checksum or 0 for syndrome in syndromes],
            fixed_rate=fixed_rate,
            iterations=iterations,
            posteriors=posteriors,
        )
        bits, beliefs = map(iter, part.arrays)
        return [
            Solution(next(bits) if each["decoded"] else None, each["words"], each["iterations"], next(beliefs, None))
            for each in part.fields["value"]
        ]

    def checks(self, syndrome: Syndrome) -> Checks:
        """Return the checks that a syndrome amounts to. Its words are running sums, not the checks' values."""
        return Checks(*self._call("checks", _vector(syndrome.words, np.uint64, "the syndrome's words")).arrays)

    def alist(self, words: int) -> str:
        """Return the parity-check matrix of a prefix in MacKay's alist format, with rows in the order of `checks`."""
        return self._call("alist", words=[words]).arrays[0].tobytes().decode()

    def _call(self, op: str, *arrays: Array, **options: object) -> Part:
        code = {"length": self.length, "rate": self.rate, "profile": self.profile}
        return call(Settings(self.device), f"ldpc.{op}", arrays, **code, **options)[0]


def _vector(values: ArrayLike, dtype: DTypeLike, role: str) -> Array:
    """Convert without changing any value."""
    array = numbers(values, role)
    if array.ndim != 1:
        raise Error(f"{role} must have one dimension, not the shape {array.shape}")
    if array.dtype.kind == "f" and np.dtype(dtype).itemsize == 8 and array.size:
        raise Error(f"{role} must be uint64, since {array.dtype} loses some of their bits")
    with np.errstate(invalid="ignore"):
        converted = array.astype(dtype, copy=False)
    if not np.array_equal(converted, array):
        raise Error(f"{role} hold a value that does not fit {converted.dtype}")
    return converted
