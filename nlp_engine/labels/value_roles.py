"""Infers the role of a categorical label's value from its name, for the defaults of a label and of its triggers."""

import re
from typing import Literal

from nlp_engine.evaluation.label_values import normalize_status

Role = Literal["affirmed", "current", "past", "negated", "unmentioned"]

_ROLE_PATTERNS: dict[Role, str] = {
    "unmentioned": r"u|unmentioned|not (mentioned|documented|stated|recorded|reported|specified)|no mention",
    "negated": r"never( .*)?|none|denied|denies|negated|non ?(smoker|drinker|user)",
    "current": r"(current|currently|active)( .*)?|smoker",
    "past": r"(former|past|previous|prior|ex)( .*)?",
}
_UNKNOWN_NAMES = ("unknown", "undocumented", "missing", "n a")  # mean "not mentioned" only if no other value does
_STATUS_ROLES: dict[str | None, Role] = {"Y": "affirmed", "N": "negated"}


def normalize_value_name(value: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", value.lower()))


def infer_role(value: str) -> Role | None:
    name = normalize_value_name(value)
    if name in _UNKNOWN_NAMES:
        return "unmentioned"
    roles = (role for role, pattern in _ROLE_PATTERNS.items() if re.fullmatch(pattern, name))
    # A digit is a grade or a count here, and not a yes or a no.
    return next(roles, None) or (_STATUS_ROLES.get(normalize_status(name)) if name.isalpha() else None)


def find_value_with_role(values: tuple[str, ...], role: Role) -> str | None:
    """Return the one of `values` whose name best indicates `role`, or None if none does."""
    candidates = [value for value in values if infer_role(value) == role]
    return min(candidates, key=lambda value: normalize_value_name(value) in _UNKNOWN_NAMES, default=None)
