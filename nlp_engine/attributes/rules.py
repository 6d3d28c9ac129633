"""The built-in rules for negation, certainty, temporality, experiencer and a drug's status."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from nlp_engine.context.cue_matching import CueSet
from nlp_engine.context.scopes import ABSENT, NO_CUE, POSSIBLE, SOMEONE_ELSE, Judgment
from nlp_engine.document import AttributeValue, Span
from nlp_engine.lexical.cues import Cue
from nlp_engine.schema import AttributeType

PAST_YEARS = range(1940, 2040)  # a number in this range dates a mention
MIN_MATCHED_OUTCOMES = 2  # for a rule to apply to an attribute by its values alone
_BOOLEAN_SPELLINGS = frozenset(("true", "false", "yes", "no", "y", "n"))

type Judgments = Mapping[str, Judgment]  # by label


class RuleBinding(NamedTuple):
    """A rule, and the value of one attribute that stands for each of the rule's outcomes."""

    rule: str
    values: dict[str, AttributeValue]

    @property
    def default_outcome(self) -> str:
        """The outcome of the rule for a span that no cue covers."""
        return next(iter(load_rule_file()["rules"][self.rule]["outcomes"]))


@cache
def load_rule_file() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@cache
def compile_rule_cues(rule: str) -> CueSet:
    """Return the cues of `rule`, which is `temporality` or `status`."""
    data = load_rule_file()
    words = data["words"] | {"year": "|".join(map(str, PAST_YEARS))}
    cues = [
        Cue(Template(phrase).substitute(words), group.get("label", ""), group["reach"], group.get("limit", 0))
        for group in data[rule]
        for phrase in group["phrases"]
    ]
    return CueSet(cues)


def bind_rule(attribute: AttributeType) -> RuleBinding | None:
    """Return the rule that predicts `attribute`, chosen by its name or else by its values. None if no rule fits."""
    values_by_spelling = {_normalize_spelling(value): value for value in attribute.values}
    word_values = {key: value for key, value in values_by_spelling.items() if key not in _BOOLEAN_SPELLINGS}
    rules = load_rule_file()["rules"]
    for rule, data in rules.items():
        has_name = _normalize_spelling(attribute.name) in data["names"].split()
        if has_name and (values := _map_outcomes(data["outcomes"], values_by_spelling)):
            return RuleBinding(rule, values)
    bindings = [RuleBinding(rule, _map_outcomes(data["outcomes"], word_values)) for rule, data in rules.items()]
    best = max(bindings, key=lambda binding: len(set(binding.values.values())))
    matched_count = len(set(best.values.values()))
    return best if matched_count >= max(MIN_MATCHED_OUTCOMES, len(attribute.values) / 2) else None


def apply_rules(
    text: str, span: Span, assertions: Judgments, temporality: Judgments, status: Judgments
) -> dict[str, Judgment]:
    """Return the outcome of each rule for `span`. The other arguments hold the cues of each set that cover it."""
    hypothetical = assertions.get("hypothetical")
    return {
        "negation": _relabel_judgment(assertions.get(ABSENT), "negated", "affirmed"),
        "certainty": _relabel_judgment(assertions.get(POSSIBLE), "uncertain", "certain"),
        "temporality": hypothetical or _select_nearest(span, temporality, ("current", "historical")),
        "experiencer": _classify_experiencer(text, assertions.get(SOMEONE_ELSE)),
        "status": _select_nearest(span, status, ("taking", "allergy", "held", "stopped")),
    }


def _map_outcomes(outcomes: Mapping[str, str], values: Mapping[str, AttributeValue]) -> dict[str, AttributeValue]:
    """Return the value for each of `outcomes` that has a spelling among the keys of `values`."""
    mapped = {}
    for outcome, spellings in outcomes.items():
        if spelling := next(filter(values.__contains__, spellings.split()), None):
            mapped[outcome] = values[spelling]
    return mapped


def _normalize_spelling(value: AttributeValue) -> str:
    return "".join(filter(str.isalnum, str(value).lower()))


def _relabel_judgment(judgment: Judgment | None, label: str, default_label: str) -> Judgment:
    return judgment._replace(label=label) if judgment else NO_CUE._replace(label=default_label)


def _select_nearest(span: Span, judgments: Judgments, labels: tuple[str, ...]) -> Judgment:
    """Return the one of `judgments` whose cue is nearest to `span`, a heading last, or else `labels[0]`."""

    def compute_rank(judgment: Judgment) -> tuple[bool, int]:
        start, end = judgment.cue_ranges[0]
        is_heading = judgment.cue is not None and judgment.cue.reach == "section"
        return is_heading, max(span.start - end, start - span.end, 0)

    candidates = [judgments[label] for label in labels if label in judgments]
    return min(candidates, key=compute_rank) if candidates else NO_CUE._replace(label=labels[0])


def _classify_experiencer(text: str, judgment: Judgment | None) -> Judgment:
    cue_words = re.findall(r"\w+", text[slice(*judgment.cue_ranges[0])].lower()) if judgment else ()
    label = "family" if _load_non_relatives().isdisjoint(cue_words) else "other"
    return _relabel_judgment(judgment, label, "patient")


@cache
def _load_non_relatives() -> frozenset[str]:
    return frozenset(load_rule_file()["words"]["non_relatives"].split("|"))
