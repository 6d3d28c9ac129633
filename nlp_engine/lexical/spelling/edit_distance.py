"""Computes a weighted edit distance between a misspelling and a candidate. The costs are in `slips.toml`."""

import tomllib
from itertools import pairwise, product
from pathlib import Path
from string import ascii_lowercase

from rapidfuzz.distance import Postfix, Prefix

_CONFIG = tomllib.loads(Path(__file__).with_name("slips.toml").read_text("utf-8"))
COSTS: dict[str, float] = _CONFIG["costs"]
WEIGHTS: dict[str, float] = _CONFIG["weights"]
VOWELS: str = _CONFIG["vowels"]
MARGIN = 1  # letters kept around the part that differs, since a run such as "ph" may start in them


def _add_reversed_pairs(pairs: list[str]) -> set[str]:
    return {*pairs, *(pair[::-1] for pair in pairs)}


def _list_keyboard_neighbours() -> set[str]:
    rows = _CONFIG["keyboard"]
    horizontal_pairs = [left + right for row in rows for left, right in pairwise(row)]
    vertical_pairs = [
        key + upper_key
        for upper_row, row in pairwise(rows)
        for index, key in enumerate(row)
        for upper_key in upper_row[index : index + 2]
    ]
    return _add_reversed_pairs(horizontal_pairs + vertical_pairs)


def _classify_substitution(pair: str) -> str:
    if pair in _add_reversed_pairs(_CONFIG["alike_letters"].split()):
        return "alike_letter"
    if pair in _add_reversed_pairs(_CONFIG["close_vowels"].split()):
        return "close_vowel_changed"
    if pair[0] in VOWELS and pair[1] in VOWELS:
        return "vowel_changed"
    return "neighbour_changed" if pair in NEIGHBOURS else "letter_changed"


def _index_similar_sequences() -> dict[str, list[tuple[str, str]]]:
    """Return the (written, intended) pairs of confusable letter sequences, keyed by their last letters."""
    runs: dict[str, list[tuple[str, str]]] = {}
    for left, right in (pair.split("/") for pair in _CONFIG["alike_runs"].split()):
        for written, intended in (left, right), (right, left):
            runs.setdefault(written[-1] + intended[-1], []).append((written, intended))
    return runs


NEIGHBOURS = _list_keyboard_neighbours()
RUNS = _index_similar_sequences()
SUBSTITUTION_COSTS = {
    a + b: COSTS[_classify_substitution(a + b)] if a != b else 0 for a, b in product(ascii_lowercase + "'", repeat=2)
}


def compute_edit_cost(written: str, intended: str) -> float:
    """Return the cost, in powers of ten, of the edits that turn `intended` into `written`."""
    boundary_cost = (written[0] != intended[0]) * COSTS["first_letter"] + (written[-1] != intended[-1]) * COSTS[
        "last_letter"
    ]
    prefix_length = Prefix.similarity(written, intended)
    suffix_length = Postfix.similarity(written[prefix_length:], intended[prefix_length:])
    prefix_length, suffix_length = max(prefix_length - MARGIN, 0), max(suffix_length - MARGIN, 0)
    insertion_costs = [
        _get_insertion_cost(written, index) for index in range(prefix_length, len(written) - suffix_length)
    ]
    deletion_costs = [
        _get_deletion_cost(intended, index) for index in range(prefix_length, len(intended) - suffix_length)
    ]
    return boundary_cost + _compute_min_alignment_cost(
        written[prefix_length : len(written) - suffix_length],
        intended[prefix_length : len(intended) - suffix_length],
        insertion_costs,
        deletion_costs,
    )


def _compute_min_alignment_cost(
    written: str, intended: str, insertion_costs: list[float], deletion_costs: list[float]
) -> float:
    """Return the minimum cost of aligning `written` with `intended`, given each letter's insertion or deletion cost."""
    rows: list[list[float]] = [[0]]
    for cost in deletion_costs:
        rows[0].append(rows[0][-1] + cost)
    for i, letter in enumerate(written, 1):
        previous_row, insertion_cost = rows[-1], insertion_costs[i - 1]
        rows.append(row := [previous_row[0] + insertion_cost])
        for j, intended_letter in enumerate(intended, 1):
            pair = letter + intended_letter
            min_cost = min(
                previous_row[j - 1] + SUBSTITUTION_COSTS[pair],
                previous_row[j] + insertion_cost,
                row[-1] + deletion_costs[j - 1],
            )
            if i > 1 and j > 1 and letter != intended_letter:
                if letter == intended[j - 2] and intended_letter == written[i - 2]:
                    min_cost = min(min_cost, rows[i - 2][j - 2] + COSTS["swapped"])
                elif i > 2 and j > 2 and written[i - 3 : i] == intended[j - 3 : j][::-1]:
                    min_cost = min(min_cost, rows[i - 3][j - 3] + COSTS["swapped_across"])
            for run, other_run in RUNS.get(pair, ()):
                if written.endswith(run, 0, i) and intended.endswith(other_run, 0, j):
                    min_cost = min(min_cost, rows[i - len(run)][j - len(other_run)] + COSTS["alike_run"])
            row.append(min_cost)
    return rows[-1][-1]


def _get_insertion_cost(word: str, index: int) -> float:
    letter, before = word[index], word[index - 1 : index]
    if letter == before:
        return COSTS["single_doubled"]
    if _is_silent(word, index):
        return COSTS["silent_added"]
    if letter == "s" and index == len(word) - 1:
        return COSTS["final_s_added"]
    if letter in VOWELS:
        return COSTS["vowel_added"]
    if letter in word[max(index - 3, 0) : index] + word[index + 1 : index + 4]:
        return COSTS["nearby_letter_added"]
    is_adjacent_key = letter + before in NEIGHBOURS or letter + word[index + 1 : index + 2] in NEIGHBOURS
    return COSTS["neighbour_added" if is_adjacent_key else "letter_added"]


def _get_deletion_cost(word: str, index: int) -> float:
    if word[index] == word[index - 1 : index]:
        return COSTS["double_left_single"]
    if _is_silent(word, index):
        return COSTS["silent_left_out"]
    if word[index] == "s" and index == len(word) - 1:
        return COSTS["final_s_left_out"]
    is_vowel = word[index] in VOWELS
    if any((letter in VOWELS) == is_vowel for letter in word[index - 1 : index] + word[index + 1 : index + 2]):
        return COSTS["vowel_of_pair_left_out" if is_vowel else "consonant_of_cluster_left_out"]
    return COSTS["vowel_left_out" if is_vowel else "letter_left_out"]


def _is_silent(word: str, index: int) -> bool:
    return (index > 0 and word[index] in "h'") or (
        word[index] == "e" and word[index + 1 :] in ("", "s", "d", "ly", "ment", "ing")
    )
