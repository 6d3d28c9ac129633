"""Stores the distinct words of texts that are tokenized together, so that each is hashed and normalized once."""

from collections import defaultdict
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from nlp_engine.text.typography import fold_words, has_variants


class WordTable:
    """The distinct `words` in order of first appearance."""

    def __init__(self) -> None:
        self._id_by_word: defaultdict[str, int] = defaultdict()
        self.words: NDArray[np.object_] = np.empty(0, object)

    def add_tokens(self, tokens: list[str]) -> NDArray[np.intp]:
        """Add the new words among `tokens`, and return each token's index in `words`."""
        self._id_by_word.default_factory = count(len(self.words)).__next__
        word_ids = np.fromiter(map(self._id_by_word.__getitem__, tokens), np.intp, len(tokens))
        self._id_by_word.default_factory = None  # `count` cannot be copied or sent to another process
        self.words = np.fromiter(self._id_by_word, object, len(self._id_by_word))
        for derived_name in ("folded_words", "lowered"):
            vars(self).pop(derived_name, None)
        return word_ids

    @cached_property
    def folded_words(self) -> NDArray[np.object_]:
        """`words` with plain typography."""
        words = self.words.tolist()
        return np.array(fold_words(words), object) if has_variants("".join(words)) else self.words

    @cached_property
    def lowered(self) -> NDArray[np.object_]:
        """`folded_words` in lower case."""
        return np.fromiter(map(str.lower, self.folded_words.tolist()), object, len(self.words))
