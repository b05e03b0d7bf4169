"""Cutting text into the terms of the keyword index: words as ICU finds them, folded and stemmed, less stop words."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

import lancedb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from seecite.core.folding import folded

Ints = NDArray[np.integer]


class Occurrences(NamedTuple):
    """Each time that a term is in one of some texts."""

    terms: pa.Array
    """All that occur, sorted."""
    term_at: Ints
    text_at: Ints


def terms_in(text: str) -> list[str]:
    return [token.text for token in lancedb.tokenize(folded(text), base_tokenizer="icu")]


def occurrences_in(texts: pa.Array) -> Occurrences:
    """Texts repeat their words, so they are split at spaces, and each distinct piece is tokenized only once."""
    split = pc.utf8_split_whitespace(texts)
    pieces = pc.list_flatten(split).dictionary_encode()
    tokens, counts = _terms_of_each(pieces.dictionary.to_pylist())
    terms = pc.unique(tokens).sort()
    piece_at = pieces.indices.to_numpy()
    token_at = ranges((np.cumsum(counts) - counts)[piece_at], counts[piece_at])
    text_at = np.repeat(pc.list_parent_indices(split).to_numpy(), counts[piece_at])
    return Occurrences(terms, pc.index_in(tokens, terms).to_numpy()[token_at], text_at)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The numbers of several ranges, one range after another."""
    return np.asarray(np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum()))


def _terms_of_each(pieces: Sequence[str]) -> tuple[pa.Array, Ints]:
    """All their terms, and how many each gave. Setting the tokenizer up takes a millisecond, so it is called once."""
    end = str(secrets.randbits(64))
    tokens = pa.array(terms_in("".join(f"{piece} {end} " for piece in map(folded, pieces))), pa.string())
    is_end = pc.equal(tokens, end).to_numpy(zero_copy_only=False)
    return tokens.filter(~is_end), np.diff(np.flatnonzero(is_end), prepend=-1) - 1
