"""Finds the cues around a span, computes their scopes, and classifies the span's assertion."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from nlp_engine.context.clauses import (
    CONNECTORS,
    WORD_CLASSES,
    find_clause_end,
    find_clause_start,
    is_backward_cue,
    is_incidental_mention,
)
from nlp_engine.context.cue_matching import CueSet, get_relative_words
from nlp_engine.context.forms import find_form_answers
from nlp_engine.context.layout import Layout
from nlp_engine.context.section_scopes import find_scope_end
from nlp_engine.context.signs import find_negated_items, has_signs
from nlp_engine.document import ASSERTIONS, FrozenStruct, Range
from nlp_engine.lexical.cues import Cue
from nlp_engine.text.sections import Section
from nlp_engine.text.tokens import Tokens

PRESENT, ABSENT, POSSIBLE, CONDITIONAL = "present", "absent", "possible", "conditional"
CLAUSE_BOUND_LABELS = (
    ABSENT,
    POSSIBLE,
    CONDITIONAL,
)  # the other classes hold until the sentence ends or a stop names them
SOMEONE_ELSE = "associated_with_someone_else"
LABEL_RANKS = {label: rank for rank, label in enumerate(ASSERTIONS)}


class Judgment(NamedTuple):
    """An assertion label, with the cue that determined it."""

    label: str = PRESENT
    reason: str = "No nearby word says otherwise."
    cue_ranges: tuple[Range, ...] = ()  # of the cue, in characters
    cue: Cue | None = None


class CueMatch(FrozenStruct, frozen=True):
    """A token range that matches the phrases of `cues`."""

    token_start: int
    token_end: int
    cues: tuple[Cue, ...]


class Scope(FrozenStruct, frozen=True):
    """The token range to which a matched cue assigns `label`."""

    token_start: int
    token_end: int
    label: str
    cue: Cue
    cue_match: CueMatch


NO_CUE = Judgment()
MINUS_SIGN = Cue("-", ABSENT, "either")


class Scopes:
    """Classifies spans of one note by its cues. A sentence is analyzed only when a query needs it."""

    def __init__(self, tokens: Tokens, cues: CueSet) -> None:
        self.tokens, self.cues, self.words = tokens, cues, tokens.lowered
        self.layout = Layout(tokens)
        self._open_cues: dict[int, list[tuple[Cue, CueMatch]]] = {}
        self._longest_cues_by_range: dict[Range, list[CueMatch]] = {}
        self._has_signs = has_signs(tokens)
        self._lexicon_types_by_sentence: dict[int, list[str]] = {}

    def classify_spans(self, spans: Sequence[Range]) -> list[Judgment]:
        """Return the assertion of each of `spans`, which are token ranges."""
        judgments = [NO_CUE] * len(spans)
        for index, scopes, span_ends in self._iterate_span_scopes(spans):
            judgments[index] = self._classify_span(spans[index], scopes, span_ends)
        return judgments

    def collect_judgments(self, spans: Sequence[Range]) -> list[dict[str, Judgment]]:
        """Return for each of `spans` every label that a cue or its section gives it, with the nearest such cue."""
        results: list[dict[str, Judgment]] = [{} for _ in spans]
        for index, scopes, span_ends in self._iterate_span_scopes(spans):
            token_start = spans[index][0]
            if section_judgment := self._classify_by_section(token_start):
                results[index][section_judgment.label] = section_judgment
            covering_scopes = self._find_covering_scopes(spans[index], scopes, span_ends)
            covering_scopes.sort(key=lambda scope: -abs(scope.cue_match.token_start - token_start))
            results[index] |= {scope.label: self._build_judgment(scope) for scope in covering_scopes}
        return results

    def _iterate_span_scopes(self, spans: Sequence[Range]) -> Iterator[tuple[int, list[Scope], set[int]]]:
        """Yield the index of each of `spans` that has tokens, with the scopes and the span ends of its sentence."""
        by_sentence: dict[int, list[int]] = defaultdict(list)
        for index, (token_start, token_end) in enumerate(spans):
            if token_start < token_end:
                by_sentence[self.tokens.get_sentence_index(token_start)].append(index)
        for sentence_index, span_indices in by_sentence.items():
            sentence_spans = [spans[index] for index in span_indices]
            scopes = self._compute_scopes(sentence_index, sentence_spans)
            span_ends = {token_end for _, token_end in sentence_spans}
            for index in span_indices:
                yield index, scopes, span_ends

    def list_token_assertions(self) -> list[str]:
        """Return the label of each result of `classify_tokens`."""
        return [judgment.label for judgment in self.classify_tokens()]

    def classify_tokens(self) -> list[Judgment]:
        """Return the assertion of each token, treated as a one-token span that is not part of a cue."""
        judgments: list[Judgment] = []
        for sentence_index, (token_start, token_end) in enumerate(pairwise(self.layout.bounds)):
            if (
                (scopes := self._compute_scopes(sentence_index, []))
                or self._classify_by_section(token_end - 1)
                or self._classify_by_section(token_start)
            ):
                judgments += [
                    self._classify_span((index, index + 1), scopes, set()) for index in range(token_start, token_end)
                ]
            else:
                judgments += [NO_CUE] * (token_end - token_start)
        return judgments

    def list_lexicon_types(self, token_start: int = 0, token_end: int | None = None) -> list[str]:
        """Return the lexicon type of tokens `token_start` to `token_end`.

        The type is `present` at the start of a sentence, and then the label of the latest cue.
        """
        token_end = len(self.words) if token_end is None else token_end
        first_sentence = self.tokens.get_sentence_index(token_start)
        labels: list[str] = []
        for sentence_index in range(first_sentence, self.tokens.get_sentence_index(token_end - 1) + 1):
            labels += self._get_sentence_lexicon_types(sentence_index)
        offset = self.layout.bounds[first_sentence]
        return labels[token_start - offset : token_end - offset]

    def get_lexicon_type(self, token_index: int) -> str:
        sentence_index = self.tokens.get_sentence_index(token_index)
        return self._get_sentence_lexicon_types(sentence_index)[token_index - self.layout.bounds[sentence_index]]

    def _get_sentence_lexicon_types(self, sentence_index: int) -> list[str]:
        if sentence_index not in self._lexicon_types_by_sentence:
            token_start, token_end = self.layout.bounds[sentence_index : sentence_index + 2]
            types = self._lexicon_types_by_sentence[sentence_index] = [PRESENT] * (token_end - token_start)
            for cue_match in self.find_cue_matches(token_start, token_end):
                for cue in cue_match.cues[::-1]:
                    if cue.reach != "stop" or cue.label == PRESENT:
                        types[cue_match.token_start - token_start :] = [cue.label] * (token_end - cue_match.token_start)
        return self._lexicon_types_by_sentence[sentence_index]

    def find_cue_matches(self, token_start: int, token_end: int, spans: Sequence[Range] = ()) -> list[CueMatch]:
        """Return the leftmost, longest cues from `token_start` to `token_end`, excluding the tokens of `spans`."""
        matches: list[CueMatch] = []
        previous_end = token_start
        for longest_match in self._list_longest_cues(token_start, token_end):
            start, end = longest_match.token_start, longest_match.token_end
            overlaps_previous = start < previous_end
            if overlaps_previous and matches[-1].cues[0].reach != "backward":
                continue
            for span_start, span_end in spans:
                if start < span_end and span_start < end:
                    end = span_start
            cue_match = longest_match if end == longest_match.token_end else self._match_longest_cue(start, end)
            if cue_match and cue_match.token_end > previous_end:
                if overlaps_previous:  # "negative for" replaces "was negative"
                    matches.pop()
                matches.append(cue_match)
                previous_end = cue_match.token_end
        return matches

    def _list_longest_cues(self, token_start: int, token_end: int) -> list[CueMatch]:
        """Return the longest cue that starts at each token from `token_start` to `token_end`. They may overlap."""
        if (matches := self._longest_cues_by_range.get((token_start, token_end))) is None:
            matches = self._longest_cues_by_range[token_start, token_end] = [
                cue_match
                for start in self.cues.phrases.list_possible_starts(self.words, token_start, token_end)
                if (cue_match := self._match_longest_cue(start, token_end))
            ]
        return matches

    def _match_longest_cue(self, token_start: int, token_end: int) -> CueMatch | None:
        """Return the longest cue that starts at `token_start` and ends by `token_end`."""
        state, advance, longest_match = self.cues.phrases.start, self.cues.phrases.advance, None
        for index in range(token_start, token_end):
            next_state, cues = advance(state, self.words[index])
            if not (next_state or cues) and self.words[index] == "." and token_start < index < token_end - 1:
                continue  # an abbreviation's full stop, as in "fam. hx"
            state = next_state
            if cues:
                longest_match = CueMatch(token_start, index + 1, cues)
            if not state:
                break
        return longest_match

    def _compute_scopes(self, sentence_index: int, spans: Sequence[Range]) -> list[Scope]:
        """Return the scopes that apply in `sentence_index`. The tokens of `spans` are not matched as cues."""
        token_start, token_end = self.layout.get_range_with_answer(sentence_index)
        form_scopes, form_tokens = self._form_scopes
        signs = list(find_negated_items(self.tokens, sentence_index)) if self._has_signs else []
        cue_matches = self.find_cue_matches(token_start, token_end, spans)
        if signs or form_tokens:
            sign_starts = {sign[0] for sign, _ in signs}
            cue_matches = [
                cue_match
                for cue_match in cue_matches
                if cue_match.token_start not in form_tokens and cue_match.token_start not in sign_starts
            ]
        introduction = self._find_cue_introduction(sentence_index)
        scopes = (
            [] if introduction is None else self._inherit_list_scopes(introduction, token_start, token_end, cue_matches)
        )
        scopes += form_scopes.get(sentence_index, ())
        scopes += [Scope(*item, ABSENT, MINUS_SIGN, CueMatch(*sign, (MINUS_SIGN,))) for sign, item in signs]
        for cue_match in cue_matches:
            for cue, reach in self._resolve_directions(cue_match, token_start, token_end):
                if reach in ("forward", "both"):
                    label = (
                        ABSENT
                        if cue.label == POSSIBLE and self._is_negated(cue_match, scopes, cue_matches)
                        else cue.label
                    )
                    scope_end = self._find_scope_end(cue, label, cue_match, cue_match.token_end, token_end, cue_matches)
                    scopes.append(Scope(cue_match.token_end, scope_end, label, cue, cue_match))
                if reach in ("backward", "both"):
                    scope_start = self._find_scope_start(cue, cue_match, token_start, cue_matches)
                    scopes.append(Scope(scope_start, cue_match.token_start, cue.label, cue, cue_match))
                if reach == "answer":
                    # The question's "?" is not an uncertainty cue.
                    scopes = [scope for scope in scopes if scope.cue_match.token_end != cue_match.token_start]
                    scope_start = self.layout.find_question_start(cue_match.token_start, token_start)
                    scopes.append(Scope(scope_start, cue_match.token_start, cue.label, cue, cue_match))
            if scope := self._find_relative_scope(cue_match, (token_start, token_end), spans, cue_matches):
                scopes.append(scope)
        if scopes and self.tokens.clause_dashes:
            return [self._clip_at_dashes(scope, spans) for scope in scopes]
        return scopes

    def _find_relative_scope(
        self, cue_match: CueMatch, sentence_range: Range, spans: Sequence[Range], cue_matches: list[CueMatch]
    ) -> Scope | None:
        """Return the scope of a relative who starts an item and directly precedes a span: "Mother breast cancer"."""
        cues = [cue for cue in cue_match.cues if cue.reach == "answer" and cue.label == SOMEONE_ELSE]
        if not cues or self.words[cue_match.token_start] in WORD_CLASSES["attributive_relatives"]:
            return None
        sentence_start, sentence_end = sentence_range
        preceding_words = self.words[self.layout.skip_item_number(sentence_start) : cue_match.token_start]
        while preceding_words and preceding_words[-1] in WORD_CLASSES["relative_qualifiers"]:
            preceding_words.pop()
        starts_item = not preceding_words or not preceding_words[-1].isalnum()
        if not starts_item or all(span_start != cue_match.token_end for span_start, _ in spans):
            return None
        cue = cues[0]
        scope_end = self._find_scope_end(cue, cue.label, cue_match, cue_match.token_end, sentence_end, cue_matches)
        return Scope(cue_match.token_end, scope_end, cue.label, cue, cue_match)

    def _clip_at_dashes(self, scope: Scope, spans: Sequence[Range]) -> Scope:
        """Return `scope` without what lies beyond a dash that separates clauses and is not inside one of `spans`."""
        if scope.label not in CLAUSE_BOUND_LABELS:
            return scope
        all_dashes = self.tokens.clause_dashes
        dashes = [
            dash
            for dash in all_dashes[
                bisect_left(all_dashes, scope.token_start) : bisect_left(all_dashes, scope.token_end)
            ]
            if not any(span_start < dash < span_end for span_start, span_end in spans)
        ]
        if scope.token_end <= scope.cue_match.token_start:
            # A dash directly before a backward cue links it to its subject: "pneumonia—ruled out".
            scope_starts = [dash + 1 for dash in dashes if dash + 1 + (self.words[dash + 1] == "-") < scope.token_end]
            return replace(scope, token_start=max(scope_starts, default=scope.token_start))
        for dash in dashes:
            previous_word = self.words[dash - 1]
            introduces_list = previous_word == "following" or (dash == scope.token_start and previous_word != "no")
            if not introduces_list:
                return replace(scope, token_end=dash)
        return scope

    @cached_property
    def _form_scopes(self) -> tuple[dict[int, list[Scope]], set[int]]:
        """The scopes of ticked options by their question's sentence, and the option tokens, which are not cues."""
        scopes: dict[int, list[Scope]] = defaultdict(list)
        form_tokens: set[int] = set()
        previous_end = 0
        for (token_start, token_end), selected in find_form_answers(self.tokens):
            form_tokens.update(range(token_start - (self.words[token_start - 1] == "?"), token_end))
            is_leading = token_start == previous_end == 0 or "\n" in self.tokens.get_gap(token_start)
            if is_leading and token_end < len(self.words) and "\n" not in self.tokens.get_gap(token_end):
                sentence_index = self.tokens.get_sentence_index(token_end)
                question = token_end, self.layout.bounds[sentence_index + 1]
            else:
                sentence_index = self.tokens.get_sentence_index(max(token_start - 1, 0))
                question = (
                    self.layout.find_question_start(token_start, max(self.layout.bounds[sentence_index], previous_end)),
                    token_start,
                )
            previous_end = token_end
            if cue_match := self._match_longest_cue(*selected):
                scopes[sentence_index] += (
                    Scope(*question, cue.label, cue, cue_match) for cue in cue_match.cues if cue.reach == "answer"
                )
        return scopes, form_tokens

    def _resolve_directions(self, cue_match: CueMatch, token_start: int, token_end: int) -> list[tuple[Cue, str]]:
        """Return the cues of `cue_match` that apply in its sentence, each with its direction."""
        directed_cues: list[tuple[Cue, str]] = []
        for cue in cue_match.cues:
            if cue.reach == "ignore":
                return []
            if cue.reach == "answer":
                if self.layout.is_answer(cue_match.token_start, cue_match.token_end, token_start, token_end):
                    return [(cue, "answer")]
            elif cue.reach == "either":
                directed_cues.append(
                    (cue, "backward" if is_backward_cue(self.words, cue_match.token_end, token_end) else "forward")
                )
            elif cue.reach != "stop":
                directed_cues.append((cue, cue.reach))
        return directed_cues

    def _find_cue_introduction(self, sentence_index: int) -> int | None:
        """Return the sentence that introduces the list around `sentence_index`, if it leaves a cue open."""
        introduction = self.layout.find_previous_colon_sentence(sentence_index)
        if introduction is None or not self._list_open_cues(introduction):
            return None
        return introduction if self.layout.is_list_item_of(sentence_index, introduction) else None

    def _list_open_cues(self, sentence_index: int) -> list[tuple[Cue, CueMatch]]:
        """Return the forward cues whose scope extends to the end of `sentence_index`, as in "Denies:"."""
        if sentence_index not in self._open_cues:
            start, end = self.layout.bounds[sentence_index : sentence_index + 2]
            cue_matches = self.find_cue_matches(start, end)
            self._open_cues[sentence_index] = [
                (cue, cue_match)
                for cue_match in cue_matches
                for cue in cue_match.cues
                if cue.reach == "forward"
                and not cue.limit
                and self._find_scope_end(cue, cue.label, cue_match, cue_match.token_end, end, cue_matches) == end
            ]
        return self._open_cues[sentence_index]

    def _inherit_list_scopes(
        self, introduction: int, token_start: int, token_end: int, cue_matches: list[CueMatch]
    ) -> list[Scope]:
        """Return a scope over the list item at `token_start` for each open cue of sentence `introduction`."""
        token_start = self.layout.skip_item_number(token_start)
        scopes = []
        for cue, cue_match in self._list_open_cues(introduction):
            scope_end = self._find_scope_end(cue, cue.label, cue_match, token_start, token_end, cue_matches)
            scopes.append(Scope(token_start, scope_end, cue.label, cue, cue_match))
        return scopes

    def _is_negated(self, uncertainty_match: CueMatch, scopes: list[Scope], cue_matches: list[CueMatch]) -> bool:
        """Return whether `uncertainty_match` is itself negated, as in "no opacity is seen to suggest pneumonia"."""
        if _terminates_scope(uncertainty_match, ABSENT) or self.words[uncertainty_match.token_start - 1] in CONNECTORS:
            return False
        return any(
            scope.label == ABSENT
            and scope.token_start == scope.cue_match.token_end
            and uncertainty_match.token_start - scope.token_end <= (1 if scope.cue.limit else 6)
            and CONNECTORS.isdisjoint(self.words[scope.token_end : uncertainty_match.token_start])
            and not any(
                scope.token_end <= cue_match.token_start < uncertainty_match.token_start
                and _terminates_scope(cue_match, ABSENT)
                for cue_match in cue_matches
            )
            for scope in scopes
        )

    def _find_scope_end(
        self, cue: Cue, label: str, cue_match: CueMatch, token_start: int, token_end: int, cue_matches: list[CueMatch]
    ) -> int:
        """Return the end of the forward scope of `cue`, from `token_start` to `token_end`."""
        if token_start + 1 < token_end and self.words[token_start] == "." and self.words[token_start - 1] == "no":
            return token_start  # "No. 15"
        if self.words[cue_match.token_start] in ("no", "not", "never") and self.layout.is_hyphenated(token_start):
            return min(token_start + 2, token_end)  # "no-show" negates only its own second half
        for later_match in cue_matches:
            if token_start <= later_match.token_start < token_end and (
                (label == POSSIBLE and _is_forward_negation(later_match)) or _terminates_scope(later_match, label)
            ):
                token_end = later_match.token_start
        token_end = self.layout.find_next_item(token_start, token_end)
        if label in CLAUSE_BOUND_LABELS:
            token_end = self.layout.find_separator(token_start, token_end)
            token_end = find_clause_end(
                self.words, cue_match.token_start, token_start, token_end, negation=label == ABSENT
            )
        if not cue.limit:
            return token_end
        words_in_limit = self.words[token_start : min(token_end, token_start + cue.limit)]
        return token_start + (
            words_in_limit.index(",") if label == ABSENT and "," in words_in_limit else len(words_in_limit)
        )

    def _find_scope_start(self, cue: Cue, cue_match: CueMatch, token_start: int, cue_matches: list[CueMatch]) -> int:
        """Return the start of the backward scope of `cue`, at or after `token_start`."""
        for other in cue_matches:
            if other.token_end <= cue_match.token_start and _terminates_scope(other, cue.label):
                token_start = max(token_start, other.token_end)
        token_start = find_clause_start(self.words, token_start, cue_match.token_start)
        return max(token_start, cue_match.token_start - cue.limit) if cue.limit else token_start

    def _classify_span(self, span: Range, scopes: list[Scope], span_ends: set[int]) -> Judgment:
        """Return the assertion of `span`: that of its highest-ranked and then nearest scope, or that of its section."""
        covering_scopes = self._find_covering_scopes(span, scopes, span_ends)
        section_judgment = self._classify_by_section(span[0])
        if not covering_scopes:
            return section_judgment or NO_CUE
        best_scope = covering_scopes[0] if len(covering_scopes) == 1 else _select_scope(covering_scopes, span[0])
        if (
            section_judgment
            and section_judgment.label not in CLAUSE_BOUND_LABELS
            and LABEL_RANKS[section_judgment.label] < LABEL_RANKS[best_scope.label]
        ):
            return section_judgment
        return self._build_judgment(best_scope)

    def _find_covering_scopes(self, span: Range, scopes: list[Scope], span_ends: set[int]) -> list[Scope]:
        """Return those of `scopes` that cover `span`, and the scopes of the cues inside it."""
        covering_scopes = [scope for scope in scopes if self._covers_span(scope, span, span_ends)] if scopes else []
        if not self.cues.phrases.first_words.isdisjoint(self.words[span[0] : span[1]]):
            covering_scopes += self._find_inner_scopes(*span)
        return covering_scopes

    def _build_judgment(self, scope: Scope) -> Judgment:
        start = self.tokens.starts.item(scope.cue_match.token_start)
        end = self.tokens.ends.item(scope.cue_match.token_end - 1)
        quote = " ".join(self.tokens.text[start:end].split())
        reason = f"“{quote}” applies to it." if scope.label == scope.cue.label else f"“{quote}” is itself negated."
        return Judgment(scope.label, reason, ((start, end),), scope.cue)

    def _covers_span(self, scope: Scope, span: Range, span_ends: set[int]) -> bool:
        if scope.token_end <= scope.cue_match.token_start or scope.cue.reach == "answer":
            return scope.token_start < span[1] <= scope.token_end
        if not scope.token_start <= span[0] < scope.token_end:
            return False
        return scope.label not in CLAUSE_BOUND_LABELS or not is_incidental_mention(
            self.words, scope.token_start, span[0], span_ends
        )

    def _find_inner_scopes(self, token_start: int, token_end: int) -> list[Scope]:
        """Return the scopes of `within` cues at the start or end of the span from `token_start` to `token_end`."""
        first_words = self.cues.phrases.first_words
        return [
            Scope(token_start, token_end, cue.label, cue, cue_match)
            for index in range(token_start, token_end)
            if self.words[index] in first_words
            and (cue_match := self._match_longest_cue(index, token_end))
            and (index == token_start or cue_match.token_end == token_end)
            for cue in cue_match.cues
            if cue.reach == "within" and not (cue_match.token_end == token_end and _is_forward_negation(cue_match))
        ]

    def _classify_by_section(self, token_index: int) -> Judgment | None:
        """Return the assertion that a section cue gives to `token_index`, or None if none applies."""
        if not self._sections_with_cues:
            return None
        offset = self.tokens.starts.item(token_index)
        index = bisect_right(self._sections_with_cues, offset, key=lambda item: item[0].body) - 1
        section, cue, end = self._sections_with_cues[index]
        if index < 0 or offset >= end:
            return None
        heading_range = (section.start, section.start + len(section.heading))
        return Judgment(cue.label, f"It is under the heading “{section.heading}”.", (heading_range,), cue)

    @cached_property
    def _sections_with_cues(self) -> list[tuple[Section, Cue, int]]:
        """Each section that has a cue, and the offset at which that cue ends."""
        return [
            (section, cue, self._find_section_end(section, cue))
            for section in self.tokens.sections
            if (cue := self.cues.get_section_cue(section.heading) or self.cues.get_section_cue(section.kind))
        ]

    def _find_section_end(self, section: Section, cue: Cue) -> int:
        def names_relative(token_start: int, token_end: int) -> bool:
            return not get_relative_words().isdisjoint(self.words[token_start:token_end])

        if cue.label not in (SOMEONE_ELSE, CONDITIONAL):  # instructions and differentials run over paragraphs
            return section.end
        return find_scope_end(
            self.tokens, section, names_relative=names_relative if cue.label == SOMEONE_ELSE else None
        )


def _select_scope(scopes: list[Scope], token_index: int) -> Scope:
    """Return the highest-ranked of `scopes`, and of those the one whose cue is nearest to `token_index`."""
    if any(scope.label == ABSENT for scope in scopes):  # negation overrides a condition
        scopes = [scope for scope in scopes if scope.label != CONDITIONAL]
    return min(scopes, key=lambda scope: (LABEL_RANKS[scope.label], abs(scope.cue_match.token_start - token_index)))


def _is_forward_negation(cue_match: CueMatch) -> bool:
    return any(cue.label == ABSENT and cue.reach == "forward" for cue in cue_match.cues)


def _terminates_scope(cue_match: CueMatch, label: str) -> bool:
    """Return whether `cue_match` ends a scope that has `label`."""
    for cue in cue_match.cues:
        if cue.reach == "stop" and cue.label == label:
            return True
        if label in CLAUSE_BOUND_LABELS and cue.label == PRESENT and cue.reach not in ("ignore", "within", "answer"):
            return True
    return False
