"""Compiles cues into automata that match their phrases in tokens and in section headings."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import compress

from nlp_engine.lexical.cues import Cue, load_starter_file, parse_choices
from nlp_engine.text.tokens import tokenize_all
from nlp_engine.text.typography import fold_word

MAX_CACHED_POSITIONS = 500_000

State = frozenset[int]  # the positions in the cues' phrases that the words so far lead to


class CueAutomaton:
    """Matches phrases word by word. Its size is linear in their length, however many wordings their choices give."""

    def __init__(self, cues: Sequence[Cue], split_pieces: Callable[[list[str]], Iterable[Sequence[str]]]) -> None:
        parsed = [parse_choices(cue.phrase) for cue in cues]
        pieces = list({piece for slots in parsed for slot in slots for piece in slot})
        words = dict(zip(pieces, split_pieces(pieces), strict=True))
        self._edges: list[dict[str, list[int]]] = []
        self._skippable: set[int] = set()  # positions that also lead to the next one, by an empty choice
        self._cue_by_end: dict[int, Cue] = {}
        starts = []
        for cue, slots in zip(cues, parsed, strict=True):
            starts.append(start := len(self._edges))
            self._edges += [{} for _ in range(len(slots) + 1)]
            self._cue_by_end[start + len(slots)] = cue
            for position, slot in enumerate(slots, start):
                for piece in slot:
                    self._add_path(position, words[piece])
        self.start = self._compute_closure(starts)
        self._start_edges: dict[str, list[int]] = {}  # merged, since the start state has a position for every cue
        for position in self.start:
            for word, targets in self._edges[position].items():
                self._start_edges.setdefault(word, []).extend(targets)
        self.first_words = frozenset(self._start_edges)
        self._transitions: dict[tuple[State, str], tuple[State, tuple[Cue, ...]]] = {}
        self._cached_position_count = 0
        self._get_second_words = lru_cache(maxsize=1024)(self._list_second_words)

    def list_possible_starts(self, words: list[str], token_start: int, token_end: int) -> list[int]:
        """Return the indices from `token_start` to `token_end` at which the next two `words` may begin a cue."""
        window = words[token_start:token_end]
        is_first_word = list(map(self.first_words.__contains__, window))
        second_words = map(self._get_second_words, compress(window, is_first_word))
        return [
            index
            for index, followers in zip(
                compress(range(token_start, token_end), is_first_word), second_words, strict=True
            )
            if followers is None or (index + 1 < token_end and words[index + 1] in followers)
        ]

    def _list_second_words(self, first_word: str) -> frozenset[str] | None:
        """Return the words that may follow `first_word`, or None if it is a cue by itself."""
        state, cues = self.advance(self.start, first_word)
        return None if cues else frozenset(word for position in state for word in self._edges[position])

    def _add_path(self, position: int, words: Sequence[str]) -> None:
        if not words:
            self._skippable.add(position)
            return
        edges = self._edges[position]
        for word in words[:-1]:
            edges.setdefault(word, []).append(len(self._edges))
            self._edges.append(edges := {})
        edges.setdefault(words[-1], []).append(position + 1)

    def _compute_closure(self, positions: Iterable[int]) -> State:
        """Return `positions` and every position that is reachable from them through empty choices."""
        closure = set()
        for position in positions:
            closure.add(reached := position)
            while reached in self._skippable:
                closure.add(reached := reached + 1)
        return frozenset(closure)

    def advance(self, state: State, word: str) -> tuple[State, tuple[Cue, ...]]:
        """Return the state after `word`, which is empty if no phrase continues, and the cues that end with `word`."""
        if transition := self._transitions.get((state, word)):
            return transition
        if self._cached_position_count > MAX_CACHED_POSITIONS:
            self._transitions, self._cached_position_count = {}, 0
        edge_tables = [self._start_edges] if state is self.start else map(self._edges.__getitem__, state)
        next_state = self._compute_closure([target for edges in edge_tables for target in edges.get(word, ())])
        ends = sorted(position for position in next_state if position in self._cue_by_end)
        self._cached_position_count += len(next_state) + 4  # an empty state takes room too
        transition = next_state.difference(ends), tuple(map(self._cue_by_end.__getitem__, ends))
        self._transitions[state, word] = transition
        return transition


class CueSet:
    """Cues compiled for matching. Letter case and typography do not matter."""

    def __init__(self, cues: Sequence[Cue]) -> None:
        self.phrases = CueAutomaton(
            [cue for cue in cues if cue.reach != "section"],
            lambda pieces: (tokens.lowered for tokens in tokenize_all(pieces)),
        )
        self._headings = CueAutomaton(
            [cue for cue in cues if cue.reach == "section"], lambda pieces: map(_split_heading, pieces)
        )
        self.get_section_cue = lru_cache(maxsize=4096)(self._find_section_cue)

    def _find_section_cue(self, heading: str) -> Cue | None:
        """Return the last section cue that has `heading` as a wording."""
        state, cues = self._headings.start, tuple[Cue, ...]()
        for word in _split_heading(heading):
            state, cues = self._headings.advance(state, word)
        return cues[-1] if cues else None


@lru_cache(maxsize=4)
def compile_cues(cues: tuple[Cue, ...]) -> CueSet:
    """Return the cached `CueSet` for `cues`."""
    return CueSet(cues)


@cache
def get_relative_words() -> frozenset[str]:
    """Return the single words that name a relative or another person."""
    words = load_starter_file()["words"]
    return frozenset(f"{words['relative']}|family|familial|maternal|paternal|hereditary|fh|fhx".split("|"))


def _split_heading(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold_word(heading).lower())
