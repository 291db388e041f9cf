"""Opcode counts and n-grams: bytecode read as a document whose words are instructions."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from chainsieve.contracts.analysis.opcodes import NAMES, OPCODES, instructions
from chainsieve.contracts.artifacts import parse_hex
from chainsieve.errors import InputError
from chainsieve.kernels import kernel

# An n-gram is a number of up to three digits in this base. The digit 0 is left for "no word".
_WORDS = ("", *sorted(OPCODES))
_BASE = len(_WORDS)
_DIGIT_OF_BYTE = np.array([_WORDS.index(name) for name in NAMES], np.int64)
LONGEST = 3


@kernel()
def _count_documents(
    opcodes: NDArray[np.uint8], ends: NDArray[np.int64], last: NDArray[Any], counts: NDArray[Any]
) -> None:
    start = 0
    for document, end in enumerate(ends):
        one = two = 0
        for at in range(start, end):
            digit = _DIGIT_OF_BYTE[opcodes[at]]
            three, two, one = two * _BASE + digit, one * _BASE + digit, digit
            for gram in (one, two, three):
                if last[gram] <= document:
                    last[gram] = document + 1
                    counts[gram] += 1
        start = end


@kernel()
def _count_terms(
    opcodes: NDArray[np.uint8], ends: NDArray[np.int64], columns: NDArray[Any], rows: NDArray[Any]
) -> None:
    start = 0
    for document, end in enumerate(ends):
        one = two = 0
        for at in range(start, end):
            digit = _DIGIT_OF_BYTE[opcodes[at]]
            three, two, one = two * _BASE + digit, one * _BASE + digit, digit
            rows[document, columns[one]] += 1
            rows[document, columns[two] if at - start >= 1 else 0] += 1
            rows[document, columns[three] if at - start >= 2 else 0] += 1
        start = end


class OpcodeVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Runtime code, as bytes or hex, to a dense matrix of opcode n-grams.

    `ngram_range` lies within 1 to 3. An n-gram is kept if a share `min_df` or more of the training
    contracts have it. `tfidf` weighs as scikit-learn's TfidfVectorizer does by default.
    """

    def __init__(
        self,
        ngram_range: tuple[int, int] = (1, 3),
        min_df: float = 0.1,
        weighting: Literal["tfidf", "counts"] = "tfidf",
    ) -> None:
        self.ngram_range = ngram_range
        self.min_df = min_df
        self.weighting = weighting

    def fit(self, X: Iterable[bytes | str], y: object = None) -> Self:
        return self._fit(*_disassembled(X))

    def transform(self, X: Iterable[bytes | str]) -> NDArray[np.float32]:
        check_is_fitted(self)
        return self._transform(*_disassembled(X))

    def fit_transform(self, X: Iterable[bytes | str], y: object = None) -> NDArray[np.float32]:
        documents = _disassembled(X)
        return self._fit(*documents)._transform(*documents)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        digits = self.grams_[:, None] // _BASE ** np.arange(LONGEST)[::-1] % _BASE
        return np.array([" ".join(_WORDS[d] for d in row if d) for row in digits], object)

    def _fit(self, opcodes: NDArray[np.uint8], ends: NDArray[np.int64]) -> Self:
        shortest, longest = self.ngram_range
        if not 1 <= shortest <= longest <= LONGEST:
            raise InputError(
                f"n-grams of 1 to {LONGEST} opcodes are counted, not {self.ngram_range}"
            )
        if not 0 <= self.min_df <= 1 or self.weighting not in ("tfidf", "counts"):
            raise InputError("min_df is a share from 0 to 1, and weighting is tfidf or counts")
        last, counts = np.zeros((2, _BASE**LONGEST), np.int32)
        _count_documents.sized(2 * len(opcodes))(opcodes, ends, last, counts)
        first = _BASE ** (shortest - 1)
        common = counts[first : _BASE**longest] >= max(1, self.min_df * len(ends))
        self.grams_ = first + np.flatnonzero(common)
        self.idf_ = (1 + np.log((1 + len(ends)) / (1 + counts[self.grams_]))).astype(np.float32)
        self._columns = np.zeros(_BASE**LONGEST, np.int32)  # Column 0 takes what is not kept.
        self._columns[self.grams_] = 1 + np.arange(len(self.grams_))
        return self

    def _transform(
        self, opcodes: NDArray[np.uint8], ends: NDArray[np.int64]
    ) -> NDArray[np.float32]:
        counted = np.zeros((len(ends), 1 + len(self.grams_)), np.float32)
        _count_terms.sized(2 * len(opcodes))(opcodes, ends, self._columns, counted)
        rows = counted[:, 1:]
        if self.weighting == "tfidf":
            rows *= self.idf_
            rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-30)[:, None]
        return rows


def _disassembled(codes: Iterable[bytes | str]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """All the opcodes in a row, and where each contract's end."""
    each: Sequence[NDArray[np.uint8]] = [
        instructions(parse_hex(code) if isinstance(code, str) else code) for code in codes
    ]
    ends = np.cumsum([len(opcodes) for opcodes in each], dtype=np.int64)
    return np.concatenate([np.empty(0, np.uint8), *each]), ends
