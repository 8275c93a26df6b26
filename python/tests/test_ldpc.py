from __future__ import annotations

import pickle

import numpy as np
import pytest
from scenes import Array

import parallax
from parallax import ldpc

LENGTH, CROSSOVER = 2000, 0.05


def channel(seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng(seed)
    bits = random.integers(0, 2, LENGTH)
    seen = bits ^ (random.random(LENGTH) < CROSSOVER)
    return bits, (1 - 2 * seen) * np.log(1 / CROSSOVER - 1)


def test_batch_with_failures_and_no_checksum() -> None:
    code = pickle.loads(pickle.dumps(ldpc.Code(LENGTH, 0.5)))
    bits, llrs = zip(*map(channel, range(3)))
    whole = [code.encode(each) for each in bits]
    assert len(whole[0].words) == code.words == 32
    syndromes = [whole[0].prefix(3), whole[1].prefix(18), ldpc.Syndrome(whole[2].words[:18])]
    short, checked, unchecked = code.decode_many(llrs, syndromes, fixed_rate=True, iterations=30, posteriors=True)
    assert (short.bits, short.iterations, short.llr.shape) == (None, 30, (LENGTH,))
    for solution, sent in ((checked, bits[1]), (unchecked, bits[2])):
        assert np.array_equal(solution.bits, sent)
        assert np.array_equal(solution.llr < 0, sent)
        assert solution.words == 18
        assert 0 < solution.iterations < 30
    assert code.decode_many([], []) == []


def test_search() -> None:
    code, (bits, llr) = ldpc.Code(LENGTH, 0.4), channel(3)
    solution = code.decode(llr, code.encode(bits))
    assert solution.bits is not None
    assert np.array_equal(solution.bits, bits)
    assert 8 < solution.words < 16
    assert solution.llr is None


def test_the_codeword_meets_its_checks() -> None:
    code, (bits, _) = ldpc.Code(LENGTH, 0.4, "mixed"), channel(4)
    checks = code.checks(code.encode(bits).prefix(10))
    assert np.array_equal(np.add.reduceat(bits[checks.indices], checks.indptr[:-1]) % 2, checks.values)
    assert code.alist(10).startswith(f"{LENGTH} {10 * ldpc.WORD_BITS}\n")


def test_bad_input() -> None:
    code, (bits, llr) = ldpc.Code(LENGTH, 0.4), channel(5)
    for wrong, cause in ((bits * 256, "does not fit"), (bits / 2, "does not fit"), (bits * 2, "not 0 or 1")):
        with pytest.raises(parallax.Error, match=cause):
            code.encode(wrong)
    with pytest.raises(parallax.Error, match="shape"):
        code.decode(llr[1:], code.encode(bits))
    with pytest.raises(parallax.Error, match="the length is 0"):
        ldpc.Code(0, 0.5)
