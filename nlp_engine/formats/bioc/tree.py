"""Defines a BioC document. The `bioc` package handles XML, but its JSON reader requires keys that real files omit."""

from typing import Any

from msgspec import Struct

from nlp_engine.formats.core.raw_annotations import Id

KEY = "bioc"
TRIGGER = "trigger"  # the role that makes a relation an event
ROLES = ["head", "tail"]

Infons = dict[str, Any]


class Location(Struct):
    offset: int
    length: int


class Annotation(Struct):
    id: Id | None = None
    infons: Infons = {}
    text: str | None = None
    locations: list[Location] = []


class Node(Struct):
    refid: Id
    role: str = ""


class Relation(Struct):
    id: Id | None = None
    infons: Infons = {}
    nodes: list[Node] = []


class Passage(Struct):
    """A passage or a sentence."""

    offset: int
    infons: Infons = {}
    text: str | None = None
    sentences: list[Passage] = []
    annotations: list[Annotation] = []
    relations: list[Relation] = []


class Tree(Struct):
    id: Id
    infons: Infons = {}
    passages: list[Passage] = []
    annotations: list[Annotation] = []
    relations: list[Relation] = []


class FormatExtra(Struct):
    """An item's `extra["bioc"]`."""

    passages: list[tuple[int, int, dict[str, str]]] = []  # start, end, infons
    relations: list[dict[str, str]] = []  # the infons of those between concepts, which have no nodes
    roles: list[str] | None = None
    triggerless: bool = False  # an event that stands for a relation with one node, or more than two
