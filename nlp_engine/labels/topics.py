"""Maps labels to topics. Triggers belong to a topic, so `Gout.textual` and `Gout.intuitive` share them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from msgspec.structs import asdict

from nlp_engine.evaluation.label_values import is_status, normalize_status
from nlp_engine.evaluation.labels import JUDGMENTS
from nlp_engine.labels.value_roles import Role, find_value_with_role, infer_role
from nlp_engine.schema import DocumentLabel, Schema


@dataclass(frozen=True)
class Label:
    """A document label and its values.

    A status label (Y, N, Q, U, in any spelling) has one topic. Any other label has one topic for each value, such as
    `Smoking=never`. The fields are those of `DocumentLabel`.
    """

    name: str
    values: tuple[str, ...]
    unmentioned: str | None = None
    negated: str | None = None
    precedence: tuple[str, ...] = ()
    min_confidence: float | None = None

    @classmethod
    def from_definition(cls, definition: DocumentLabel) -> Self:
        return cls(**asdict(definition))

    @cached_property
    def is_status(self) -> bool:
        return is_status(self.values)

    @cached_property
    def is_intuitive(self) -> bool:
        return self.name.lower().endswith(".intuitive")

    @cached_property
    def topics(self) -> dict[str, str | None]:
        """A mapping from each topic to the value that its triggers indicate."""
        if not self.is_status:
            return {f"{self.name}={value}": value for value in self.values}
        subject, _, judgment = self.name.rpartition(".")
        return {subject if subject and judgment.lower() in JUDGMENTS else self.name: self.status_values.get("Y")}

    @cached_property
    def status_values(self) -> dict[str, str]:
        """A mapping from the statuses Y, N, Q and U to this label's values, for those that it has."""
        return {str(normalize_status(value)): value for value in reversed(self.values)} if self.is_status else {}

    @cached_property
    def unmentioned_value(self) -> str | None:
        """The value of a note that does not mention the label. If it is None, such a note gets no value."""
        if self.is_status:
            return self.status_values.get("U") or self.status_values.get("N")
        return self._resolve_value(self.unmentioned, "unmentioned")

    @cached_property
    def negated_value(self) -> str | None:
        """The value that a negated mention indicates. If it is None, such mentions are ignored."""
        if self.is_status:
            return self.status_values.get("N") or self.unmentioned_value
        return self._resolve_value(self.negated, "negated")

    @cached_property
    def ranked_values(self) -> tuple[str, ...]:
        """The values in order of precedence, highest first. If a note indicates several, the first applies."""
        if self.is_status:
            return tuple(sorted(self.values, key=lambda value: "YQNU".index(str(normalize_status(value)))))

        def get_default_rank(value: str) -> tuple[bool, bool, bool]:
            return value == self.unmentioned_value, value == self.negated_value, infer_role(value) == "past"

        configured_values = [value for value in self.precedence if value in self.values]
        return tuple(dict.fromkeys([*configured_values, *sorted(self.values, key=get_default_rank)]))

    @cached_property
    def learned_values(self) -> tuple[str, ...]:
        """The values that a learner predicts. Rules decide the rare values."""
        return (
            tuple(filter(None, (self.status_values.get("Y"), self.unmentioned_value)))
            if self.is_status
            else self.values
        )

    def get_gold_value(self, labels: dict[str, str]) -> str | None:
        """Return this label's value in `labels`, with variants of a status such as `yes` and `Yes` normalized."""
        value = labels.get(self.name)
        return self.status_values.get(str(normalize_status(value))) if value is not None and self.is_status else value

    def _resolve_value(self, configured_value: str | None, role: Role) -> str | None:
        if configured_value is None:
            return find_value_with_role(self.values, role)
        return configured_value if configured_value in self.values else None


def build_labels(schema: Schema) -> list[Label]:
    return [Label.from_definition(label) for label in schema.labels if label.values]
