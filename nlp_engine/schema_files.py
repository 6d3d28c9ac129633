"""Reads and builds a schema file: a schema with its recognizers, annotation guidelines and triggers, as JSON."""

from pathlib import Path
from typing import Annotated, Self

import msgspec
from msgspec import Meta

from nlp_engine.decode_errors import describe_decode_error
from nlp_engine.errors import UserError
from nlp_engine.labels.terms import Triggers, parse_term
from nlp_engine.labels.topics import build_labels
from nlp_engine.schema import Schema, check_schema

MAX_FILE_BYTES = 2_000_000
MAX_GUIDELINES_LENGTH = 500_000


class SchemaFile(Schema, frozen=True, forbid_unknown_fields=True):
    guidelines: Annotated[str, Meta(max_length=MAX_GUIDELINES_LENGTH)] = ""
    triggers: dict[str, Triggers] = {}  # the saved triggers of document labels, by topic

    @classmethod
    def from_schema(cls, schema: Schema, guidelines: str = "") -> Self:
        return cls(**msgspec.structs.asdict(schema), guidelines=guidelines)

    @property
    def schema(self) -> Schema:
        return Schema(**{field: getattr(self, field) for field in Schema.__struct_fields__})

    def validate(self) -> None:
        """Raise `UserError` unless the file is a complete, consistent schema."""
        if not (self.spans or self.relations or self.labels):
            raise UserError("The schema has no span label, relation type or document label.")
        if "\0" in self.guidelines:
            raise UserError("The guidelines contain a NUL character.")
        check_schema(self.schema, Schema())
        for label in self.labels:
            if not label.values:
                raise UserError(f"The document label {label.name} needs at least one value.")
        topics = {topic for label in build_labels(self.schema) for topic in label.topics}
        if unknown_topics := self.triggers.keys() - topics:
            raise UserError(
                f"There are triggers for {min(unknown_topics)[:100]!r}, but no document label has that topic."
            )
        for triggers in self.triggers.values():
            for term in (*triggers.terms, *triggers.indirect, *triggers.exceptions):
                parse_term(term)
        for relation in self.relations:
            if unknown_labels := {label for pair in relation.pairs for label in pair}.difference(self.span_labels):
                raise UserError(f"A pair of {relation.name} names {min(unknown_labels)!r}, which is not a span label.")


def read_schema_file(path: Path | str) -> SchemaFile:
    """Read and validate the JSON file at `path`. Raise `UserError`, naming the file and the cause, if it is invalid."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise UserError(f"It is larger than {MAX_FILE_BYTES:,} bytes.")
        schema_file = msgspec.json.decode(content.decode("utf-8-sig"), type=SchemaFile)
        schema_file.validate()
    except OSError as error:
        raise UserError(f"The schema file {path} cannot be read: {error.strerror}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"The schema file {path} is invalid: {describe_decode_error(error, SchemaFile)}.") from error
    except UserError as error:
        raise UserError(f"The schema file {path} is invalid: {error}") from error
    return schema_file
