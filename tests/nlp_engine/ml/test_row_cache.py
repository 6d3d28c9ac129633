import numpy as np

from nlp_engine.ml import row_cache
from nlp_engine.ml.row_cache import RowCache


def test_only_new_words_are_computed_until_the_cache_is_full(monkeypatch):
    monkeypatch.setattr(row_cache, "MAX_BYTES", 2 * row_cache.ENTRY_OVERHEAD_BYTES + 16)
    cache, calls = RowCache(np.dtype((np.int32, 2))), []

    def compute_rows(words):
        calls.append(words)
        return np.array([[len(word), 0] for word in words], np.int32)

    assert cache.get_rows(["a", "bb"], compute_rows).tolist() == [[1, 0], [2, 0]]
    assert cache.get_rows(["ccc", "a"], compute_rows).tolist() == [[3, 0], [1, 0]]
    assert cache.get_rows(["a"], compute_rows).tolist() == [[1, 0]]
    assert cache.get_rows([], compute_rows).shape == (0, 2)
    assert calls == [["a", "bb"], ["ccc"], ["a"]]
