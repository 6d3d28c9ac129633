"""Converts between `annotation.conf` and a schema. Imported `.conf` files are preserved and only extended."""

import re
from collections.abc import Iterator
from itertools import product

from nlp_engine.document import ASSERTION
from nlp_engine.formats.core.read_context import ReadContext
from nlp_engine.formats.core.write_context import OutputDirectory
from nlp_engine.io.files import BYTE_ORDER_MARK
from nlp_engine.io.limits import MB
from nlp_engine.schema import COLOURS, RelationType, Schema, SpanType, is_valid_label_name

_KEY = "brat"
_ANNOTATION_CONF = "annotation.conf"
_CONF_NAMES = (_ANNOTATION_CONF, "visual.conf", "tools.conf", "kb_shortcuts.conf")
_SECTIONS = ("entities", "relations", "events", "attributes")
_MAX_VALUES = 200


class Usage:
    """Collects the events, attributes and sets that an export uses beyond its schema."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}  # from each name as written to the original name
        self.events: dict[str, set[str]] = {}
        self.attributes: dict[str, set[str]] = {}
        self.sets: set[str] = set()
        self._encoded_names: dict[str, str] = {}

    def encode_name(self, name: str) -> str:
        """Return a unique spelling of `name` without white space."""
        if (encoded_name := self._encoded_names.get(name)) is None:
            encoded_name = re.sub(r"\s", "_", name) or "_"
            while encoded_name in self.names or (encoded_name != name and encoded_name in self._encoded_names):
                encoded_name += "_"
            self._encoded_names[name] = encoded_name
            if encoded_name != name:
                self.names[encoded_name] = name
        return encoded_name

    def add_attribute(self, name: str, value: str) -> None:
        values = self.attributes.setdefault(name, set())
        if value and len(values) < _MAX_VALUES:
            values.add(value)


def read_conf(context: ReadContext) -> Schema:
    """Return the schema that the import's `.conf` files declare, with their contents as extra data."""
    contents: dict[str, str] = {}
    for file in sorted(
        (file for file in context.files if file.base_name in _CONF_NAMES), key=lambda file: len(file.name)
    ):
        with context.catch_errors(file.name, "Files not read"):
            if file.size > MB or "\0" in (content := file.read_text()):
                context.report.add_loss("Files not read", file.name, "it is over 1 MB, or is not text")
            elif contents.setdefault(file.base_name, content) != content:
                context.report.add_loss("Files not read", file.name, f"it differs from the outermost {file.base_name}")
    if not contents:
        return Schema()
    declared = list(_iter_declarations(contents.get(_ANNOTATION_CONF, "")))
    labels = list(dict.fromkeys(name for section, name, _ in declared if section in ("entities", "events")))
    asserted = {
        label
        for section, name, roles in declared
        if (section, name) == ("attributes", ASSERTION)
        for label in roles.get("Arg", ())
    }
    return Schema(
        spans=tuple(
            SpanType(label, COLOURS[number % len(COLOURS)], label in (asserted or {"problem"}))
            for number, label in enumerate(labels)
        ),
        relations=_build_relation_types([(name, roles) for section, name, roles in declared if section == "relations"]),
        declared=any(section == "relations" for section, _, _ in declared),
        extra={_KEY: contents},
    )


def write_conf(directory: OutputDirectory, schema: Schema, usage: Usage) -> None:
    """Write the `.conf` files to `directory`, adding the declarations that `schema` and `usage` require."""
    stored_contents = schema.extra.get(_KEY)
    contents = (
        {name: str(stored_contents[name]) for name in _CONF_NAMES if name in stored_contents}
        if isinstance(stored_contents, dict)
        else {}
    )
    content = contents.pop(_ANNOTATION_CONF, "") or "\n".join(f"[{section}]\n" for section in _SECTIONS)
    declared_keys = {(section.replace("events", "entities"), name) for section, name, _ in _iter_declarations(content)}
    missing: dict[str, list[str]] = {}
    for section, name, rest in _iter_required_declarations(schema, usage, allow_overlaps=not stored_contents):
        if (section.replace("events", "entities"), name) not in declared_keys:
            missing.setdefault(section, []).append(f"{name}\t{rest}".rstrip() + "\n")
    for section, lines in missing.items():
        heading = re.search(rf"^\ufeff?\[{section}\].*\n", content, re.MULTILINE)
        before, after = (
            (content[: heading.end()], content[heading.end() :]) if heading else (f"{content}\n[{section}]\n", "")
        )
        content = before + "".join(lines) + after
    for name, text in {_ANNOTATION_CONF: content, **contents}.items():
        directory.add(name, text)


def _iter_required_declarations(
    schema: Schema, usage: Usage, *, allow_overlaps: bool
) -> Iterator[tuple[str, str, str]]:
    """Yield the section, name and arguments of each declaration that the export requires."""
    for label in dict.fromkeys([*map(usage.encode_name, schema.span_labels), *usage.events]):
        if label in usage.events:
            yield "events", label, ", ".join(f"{role}*:<ANY>" for role in sorted(usage.events[label]))
        else:
            yield "entities", label, ""
    for kind in schema.relations:
        for head, tail in [(usage.encode_name(head), usage.encode_name(tail)) for head, tail in kind.pairs] or [
            ("<ANY>", "<ANY>")
        ]:
            symmetric = ", <REL-TYPE>:symmetric" if kind.symmetric else ""
            yield "relations", usage.encode_name(kind.name), f"Arg1:{head}, Arg2:{tail}{symmetric}"
    for label in sorted(usage.sets):
        yield "relations", label, "Arg1:<ANY>, Arg2:<ANY>, <REL-TYPE>:symmetric-transitive"
    if allow_overlaps:
        yield "relations", "<OVERLAP>", "Arg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>"
    for span_type in schema.spans:
        for attribute in span_type.attributes:
            usage.add_attribute(usage.encode_name(attribute.name), "")
            for value in attribute.values:
                if isinstance(value, str):
                    usage.add_attribute(usage.encode_name(attribute.name), usage.encode_name(value))
    for name, values in usage.attributes.items():
        targets = "|".join(sorted(map(usage.encode_name, schema.asserted_labels))) if name == ASSERTION else ""
        yield (
            "attributes",
            name,
            f"Arg:{targets or '<ANY>'}" + (f", Value:{'|'.join(sorted(values))}" if values else ""),
        )


def _iter_declarations(content: str) -> Iterator[tuple[str, str, dict[str, list[str]]]]:
    """Yield each declaration's section, name and allowed labels by role, with macros expanded."""
    section = ""
    macros: dict[str, list[str]] = {}
    for line in map(str.strip, content.removeprefix(BYTE_ORDER_MARK).split("\n")):
        if match := re.fullmatch(r"\[(\w+)\]", line):
            section = match[1].replace("spans", "entities")
        elif match := re.fullmatch(r"(<[^<>]+>)\s*=\s*(.*)", line):
            macros[match[1]] = match[2].split("|")[:_MAX_VALUES]
        elif line and line[0] not in "#!<" and line.strip("-"):
            name, *rest = line.split(maxsplit=1)
            pairs = (part.strip().partition(":") for part in "".join(rest).split(","))
            roles = {
                role: [label for choice in choices.split("|")[:_MAX_VALUES] for label in macros.get(choice, [choice])]
                for role, _, choices in pairs
            }
            if is_valid_label_name(name):
                yield section, name, roles


def _build_relation_types(declared: list[tuple[str, dict[str, list[str]]]]) -> tuple[RelationType, ...]:
    pairs: dict[str, list[tuple[str, str]]] = {}
    symmetric = set()
    for name, roles in declared:
        ends = [labels[:_MAX_VALUES] for role, labels in roles.items() if not role.startswith("<")]
        pairs.setdefault(name, []).extend(product(*ends) if len(ends) == 2 else [("<ANY>", "<ANY>")])  # type: ignore[arg-type]
        if "symmetric" in "".join(roles.get("<REL-TYPE>", ())):
            symmetric.add(name)
    return tuple(
        RelationType(
            name,
            () if any("<" in "".join(pair) for pair in allowed) else tuple(dict.fromkeys(allowed)),
            name in symmetric,
        )
        for name, allowed in pairs.items()
    )
