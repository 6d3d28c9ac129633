"""Provides the default triggers of a topic, from the built-in data files or from the topic's name."""

import re
import tomllib
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from nlp_engine.labels.sequences import is_sequence
from nlp_engine.labels.terms import COMPARISONS, MAX_TERM_LENGTH, Triggers
from nlp_engine.labels.topics import Label
from nlp_engine.labels.value_roles import infer_role, normalize_value_name
from nlp_engine.lexical import Lexicon

MAX_SYNONYMS = 30
_FILLER = re.compile(r"^(?:has|is|hx of|history of|label|dx) | (?:present|status|flag|label|yn|dx)$", re.IGNORECASE)
_ASPECT = re.compile(r"(?<=.) (?:use|history|stage|grade|class|severity|type|side|laterality|level|result|score)$")
# A value that consists of these words occurs in any note, so it is a trigger only beside the label's own name.
_QUALIFIERS = re.compile(
    r"(?:(?:current|currently|active|inactive|former|past|previous|prior|ex|new|old|acute|chronic|resolved|stable|improved"
    r"|improving|worse|worsening|better|unchanged|mild|moderate|severe|light|heavy|small|medium|large|low|high|intermediate"
    r"|normal|abnormal|elevated|left|right|bilateral|both|other|some|all|full|partial|complete|good|fair|poor|daily|weekly"
    r"|occasional|social|possible|probable|definite|uncertain|unclear|unspecified|controlled|uncontrolled|type|stage|grade"
    r"|class|home|[ivx]+|\d+[a-z]?|[a-z])(?: |$))+"
)


def get_builtin_triggers(topic: str) -> Triggers | None:
    """Return the built-in triggers if `topic` is a usual name of one of the 16 diseases or of a smoking status."""
    label_name, separator, value = topic.partition("=")
    name = _normalize_label_name(label_name).lower()
    if separator:
        return _load_smoking_triggers().get((name, normalize_value_name(value)))
    return _load_disease_triggers().get(name)


def list_missing_value_terms(label: Label) -> dict[str, tuple[str, ...]]:
    """If `label` is a smoking status with no value for former smokers, map its topic for current ones to their terms.

    As exceptions, those terms prevent "former smoker" from counting as "smoker".
    """
    current, former = (get_builtin_triggers(f"{label.name}={value}") for value in ("current", "former"))
    builtin_triggers = {topic: get_builtin_triggers(topic) for topic in label.topics}
    if not former or former in builtin_triggers.values():
        return {}
    return {topic: former.terms for topic, triggers in builtin_triggers.items() if triggers == current}


def derive_default_triggers(label: Label, topic: str, lexicon: Lexicon) -> Triggers:
    """Return the triggers that the names of `label` and of its `topic` suggest, with their synonyms in `lexicon`."""
    if label.is_status:
        return Triggers(_list_synonyms(topic.rpartition("=")[2], lexicon))
    value = str(label.topics[topic])
    subject = _ASPECT.sub("", _normalize_label_name(label.name).lower())
    value_name = normalize_value_name(value)
    if value == label.unmentioned_value:
        return Triggers()
    if infer_role(value) == "affirmed":
        return Triggers(_list_synonyms(label.name, lexicon))
    if value != label.negated_value and not infer_role(value) and not _QUALIFIERS.fullmatch(value_name):
        return Triggers(_list_synonyms(value, lexicon))
    if not subject or not value_name:
        return Triggers()
    subject_slot, value_slot = subject.replace(" ", "-"), value_name.replace(" ", "-")
    if subject in value_name:
        terms: tuple[str, ...] = (value_name,)
    elif re.search(r"\d", value_name + subject):  # in a sequence, a number would match any number
        name = _normalize_label_name(label.name).lower()
        terms = (f"{name} {value_name}", f"{name}: {value_name}", f"{value_name} {subject}")
    else:
        terms = (f"{value_slot} (@degree|sided) {subject_slot}", f"{subject_slot} (@use) (@colon|is|was) {value_slot}")
    indirect = _list_synonyms(subject, lexicon) if value == label.negated_value else ()
    return Triggers(tuple(term for term in terms if len(term) <= MAX_TERM_LENGTH), indirect)


def _list_synonyms(identifier: str, lexicon: Lexicon) -> tuple[str, ...]:
    """Return the words of `identifier` and their synonyms in `lexicon` as trigger terms."""
    name = _normalize_label_name(identifier)
    if sum(map(str.isalpha, name)) < 2:
        return ()
    word_info = lexicon.get_word_info(name)
    names = [name if name.isupper() else name.lower(), *([word_info.full_form] if word_info.full_form else [])]
    synonyms = {
        synonym.lower() for base_name in names for synonym in lexicon.list_synonyms(base_name) if not synonym.isupper()
    }
    plain_synonyms = sorted(
        (synonym for synonym in synonyms if len(synonym) > 3 and not re.search(r"[,(\[+*]", synonym)),
        key=_get_length_key,
    )
    terms = dict.fromkeys(names + plain_synonyms[:MAX_SYNONYMS])
    return tuple(
        term
        for term in terms
        if len(term) <= MAX_TERM_LENGTH and not is_sequence(term) and not any(sign in term for sign in COMPARISONS)
    )


def _normalize_label_name(name: str) -> str:
    """Split the identifier `name` into words and remove filler: `has_pleuralEffusion?` gives `pleural Effusion`."""
    separated = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name)
    words = re.findall(r"[^\W_]+(?:'s)?", separated)
    return _FILLER.sub("", " ".join(words))


def _get_length_key(term: str) -> tuple[int, str]:
    return len(term), term


@cache
def _load_disease_triggers() -> dict[str, Triggers]:
    entries = _read_data_file("diseases.toml")
    return {
        name.lower(): msgspec.convert(entry, Triggers)
        for disease, entry in entries.items()
        for name in (disease, *entry.get("also_called", ()))
    }


@cache
def _load_smoking_triggers() -> dict[tuple[str, str], Triggers]:
    """Return the triggers of each smoking status, by label name and value name."""
    entries = _read_data_file("smoking.toml")
    label_names, shared_exceptions = entries.pop("label_names"), entries.pop("exceptions")
    triggers: dict[tuple[str, str], Triggers] = {}
    for entry in entries.values():
        entry["exceptions"] = [*entry.get("exceptions", ()), *shared_exceptions]
        keys = product(label_names, entry["value_names"])
        triggers |= dict.fromkeys(keys, msgspec.convert(entry, Triggers))
    return triggers


def _read_data_file(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))
