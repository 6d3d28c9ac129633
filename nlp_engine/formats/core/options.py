"""Defines the options of an import."""

from nlp_engine.document import FrozenStruct
from nlp_engine.schema import check_label_name

GOLD = "gold"


class Columns(FrozenStruct, frozen=True):
    """The role of each column of a table. Columns that are not named here are metadata."""

    name: str | None = None  # without one, notes are named after their text
    text: str | None = None  # without one, rows label notes that are already there
    labels: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()


class Options(FrozenStruct, frozen=True):
    """The options of an import.

    Each mapping goes from the file's name to the project's; an empty name omits the item.
    """

    layer: str = GOLD
    encoding: str = ""  # detected for each file if empty
    columns: Columns | None = None  # detected if not given
    span_labels: dict[str, str] = {}
    relation_labels: dict[str, str] = {}
    document_labels: dict[str, str] = {}
    layers: dict[str, str] = {}
    extend_schema: bool = False  # also add the labels of a model's or an outside system's layer to the schema

    def __post_init__(self) -> None:
        for names in (self.span_labels, self.relation_labels, self.document_labels):
            for name in filter(None, names.values()):
                check_label_name(name)
