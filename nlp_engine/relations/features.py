"""Extracts the features of each candidate pair of spans. No feature depends on a gold relation."""

from collections import Counter, defaultdict
from functools import cached_property
from sys import intern

from nlp_engine.context.cue_matching import compile_cues
from nlp_engine.context.scopes import Scopes
from nlp_engine.document import Document
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.medications import find_medications
from nlp_engine.relations.context import extract_context_features, prefix_features
from nlp_engine.relations.outline import Outline
from nlp_engine.relations.pairs import Mention, RelationClasses, SpanPair, group_mentions_by_sentence
from nlp_engine.text.tokens import Tokens

WINDOW_SIZE = 3  # words before and after a pair


def extract_pair_features(
    note_index: int,
    document: Document,
    tokens: Tokens,
    classes: RelationClasses,
    feature_sets: frozenset[str],
    lexicon: Lexicon,
) -> tuple[list[SpanPair], list[list[str]]]:
    """Return the pairs in `document` that `classes` allow, and for each a row of the features in `feature_sets`."""
    pairs, rows = [], []
    note = _NoteFeatures(document, tokens, feature_sets, lexicon)
    for sentence_index, mentions in group_mentions_by_sentence(document, tokens).items():
        sentence = _SentenceFeatures(note, sentence_index, mentions)
        for left, right in classes.find_candidates(mentions):
            pairs.append(SpanPair(note_index, mentions[left].span, mentions[right].span))
            rows.append(sentence.build_row(left, right))
    return pairs, rows


class _NoteFeatures:
    def __init__(self, document: Document, tokens: Tokens, feature_sets: frozenset[str], lexicon: Lexicon) -> None:
        self.tokens, self.feature_sets, self.lexicon = tokens, feature_sets, lexicon
        self.scopes = Scopes(tokens, compile_cues(lexicon.cues))
        text_counts = Counter(span.quote(document.text).lower() for span in document.spans)
        self.topics = {text for text, count in text_counts.most_common(2) if count > 2}

    def extract_mention_features(self, mention: Mention) -> list[str]:
        """Return the features of `mention` that are the same in all its pairs."""
        start, end, span = mention
        features = []
        if "inside" in self.feature_sets:
            features += [f"is {word}" for word in self.tokens.lowered[start:end]]
        if "types" in self.feature_sets:
            features.append(f"label {span.label}")
        if "assertion" in self.feature_sets and span.assertion:
            features.append(f"asserted {span.assertion}")
        if "medication" in self.feature_sets:
            features += {f"has {name}" for index in range(start, end) for name in self.medication_fields.get(index, ())}
        if "lexicon_type" in self.feature_sets:
            features.append(f"cue {self.scopes.list_lexicon_types(start, start + 1)[0]}")
        return features

    @cached_property
    def medication_fields(self) -> dict[int, list[str]]:
        """The field names of each medication, by the index of its drug's first token."""
        fields = defaultdict(list)
        for field in find_medications([self.tokens], self.lexicon)[0]:
            fields[field.drug].append(field.name)
        return fields


class _SentenceFeatures:
    def __init__(self, note: _NoteFeatures, sentence_index: int, mentions: list[Mention]) -> None:
        self.words, self.feature_sets, self.mentions = note.tokens.lowered, note.feature_sets, mentions
        self.token_start, self.token_end = note.scopes.layout.bounds[sentence_index : sentence_index + 2]
        self.outline = Outline.from_sentence(self.words, self.token_start, self.token_end, mentions)
        mention_features = [note.extract_mention_features(mention) for mention in mentions]
        self.left_features = [prefix_features("1", features) for features in mention_features]
        self.right_features = [prefix_features("2", features) for features in mention_features]
        self.names = [" ".join(self.words[start:end]) for start, end, _ in mentions]
        self.is_topic = [mention.span.quote(note.tokens.text).lower() in note.topics for mention in mentions]
        self._context_cache: dict[tuple[int, int], list[str]] = {}

    def build_row(self, left: int, right: int) -> list[str]:
        """Return all the features of the pair of mentions at the indices `left` and `right`."""
        lists = self.outline.list_indices[left], self.outline.list_indices[right]
        if lists not in self._context_cache:
            self._context_cache[lists] = extract_context_features(self.outline, *lists, self.feature_sets)
        return [
            *self.left_features[left],
            *self.right_features[right],
            *self._extract_joint_features(left, right),
            *self._context_cache[lists],
        ]

    def _extract_joint_features(self, left: int, right: int) -> list[str]:
        """Return the features that are specific to the pair of mentions at `left` and `right`."""
        earlier, later = self.mentions[left], self.mentions[right]
        words, feature_sets = self.words, self.feature_sets
        features = []
        if "before" in feature_sets:
            start = max(self.token_start, earlier.token_start - WINDOW_SIZE)
            features += prefix_features("before", words[start : earlier.token_start])
        if "after" in feature_sets:
            end = min(self.token_end, later.token_end + WINDOW_SIZE)
            features += prefix_features("after", words[later.token_end : end])
        if "between" in feature_sets and self.outline.list_indices[left] == self.outline.list_indices[right]:
            end = min(later.token_start, earlier.token_end + WINDOW_SIZE)
            features += prefix_features("joined", words[earlier.token_end : end])
        if "types" in feature_sets:
            features += prefix_features("labels", [f"{earlier.span.label} {later.span.label}"])
        if "types_between" in feature_sets:
            labels_between = [mention.span.label for mention in self.mentions[left + 1 : right]]
            features += prefix_features("across", labels_between or ["none"])
        if "lists" in feature_sets:
            features += self._extract_name_features(left, right)
        return features

    def _extract_name_features(self, left: int, right: int) -> list[str]:
        """Describe where the names at `left` and `right` recur. Usually only the nearest mention is related."""
        names = self.names
        features = [intern(f"topic {self.is_topic[left]} {self.is_topic[right]} {any(self.is_topic)}")] * 2
        if names[left] == names[right]:
            features += ["same name"] * 4
        if self.mentions[right].token_start < self.mentions[left].token_end:
            features += ["overlapping"] * 2
        segments = (("earlier", names[:left]), ("between", names[left + 1 : right]), ("later", names[right + 1 :]))
        for side, name in (("1", names[left]), ("2", names[right])):
            features += [intern(f"{side} recurs {position}") for position, segment in segments if name in segment] * 2
        return features
