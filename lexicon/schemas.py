"""Request and response bodies of the lexicon and cue API."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from clinreview.web.pagination import PageQuery
from lexicon.entry_editing import Sense
from nlp_engine.lexical.cues import Cue, Reach
from nlp_engine.lexical.entries import Case, Entry, Kind
from nlp_engine.lexical.readers.vocabulary import ListKind

Id = Annotated[int, Meta(ge=1, le=2**31 - 1)]


class TerminologyEntry(Struct):
    id: int
    title: str
    licensed: bool
    entries: int
    terms: int
    concepts: int
    user: str
    imported: datetime


class SelectableLexicon(Struct):
    id: int
    name: str


class SiteContent(Struct):
    """What the project inherits from the site lexicon."""

    entry_count: int
    terminologies: list[TerminologyEntry]


class LexiconOverview(Struct):
    id: int
    name: str
    read_only: str  # why you cannot change it; empty if you can
    counts: dict[str, int]  # of entries, by kind
    gazetteers: list[str]
    terminologies: list[TerminologyEntry]
    undone_terminologies: list[TerminologyEntry]  # kept for a redo until they are removed
    site: SiteContent
    your_projects: list[str]  # that use it
    other_projects: int
    offers: list[SelectableLexicon]  # the lexicons that you could choose


class LexiconSelection(Struct):
    lexicon: Id


class NewLexicon(Struct):
    name: Annotated[str, Meta(max_length=100)]
    copy: bool = True


Text = Annotated[str, Meta(max_length=500, pattern=r"^[^\x00]*$")]

Ids = Annotated[list[Id], Meta(max_length=5000)]


class EntryQuery(PageQuery):
    q: Text = ""
    kind: Kind | None = None
    order: Literal["form", "newest"] = "form"


class StoredEntry(Struct):
    id: int
    kind: str
    form: str
    value: str
    pos: str
    case: str
    plural: bool
    weight: float
    hints: list[str]
    source: str
    contexts: list[list[str]]
    user: str
    changed: datetime


class EntryFilter(Struct):
    """Selects every entry that `GET entries/` gives for `q` and `kind`. `count` must equal their number."""

    count: int
    q: Text = ""
    kind: Kind | None = None


class NewEntry(Entry, frozen=True):
    """Without `weight`, a known sense keeps its weight, and a new sense ranks below the usual one."""

    weight: float | None = None  # type: ignore[assignment]


class EntryChanges(Struct):
    add: Annotated[list[NewEntry], Meta(max_length=5000)] = []
    remove: Ids = []
    remove_matching: EntryFilter | None = None
    remove_senses: Annotated[list[Sense], Meta(max_length=100)] = []  # built-in or imported ones too
    correct_real_words: bool = False


class BulkEdit(Struct):
    ids: Ids = []
    matching: EntryFilter | None = None
    kind: Kind | None = None
    value: str | None = None
    pos: str | None = None
    case: Case | None = None
    plural: bool | None = None


class ChangeResult(Struct):
    change: int | None  # for undo; null if nothing changed
    size: int


class HistoryQuery(PageQuery):
    form: Text = ""


class EntryChange(Struct):
    before: Entry | None
    after: Entry | None


class LoggedChange(Struct):
    id: int
    user: str
    created: datetime
    summary: str
    size: int
    undone: bool
    items: list[EntryChange]  # the first few


class ConceptQuery(Struct):
    q: Text = ""
    label: Text = ""


class TerminologyChoices(Struct):
    titles: tuple[str, ...]  # that a span label may name
    labels: dict[str, str]  # the title in effect, for each span label that has one


class ImportOptions(Struct):
    kind: ListKind = ""
    gazetteer: Text = ""
    encoding: Text = ""


class CueList(Struct):
    lexicon: str
    cues: tuple[Cue, ...]
    is_starter: bool
    read_only: str  # why this user cannot change them; empty if they can
    reaches: dict[Reach, str]
    change: int | None = None  # after a write: the entry in the lexicon's history, which can be undone


class CueChange(Struct):
    """Give `new` to add a cue, `old` to remove one, and both to replace one."""

    old: Cue | None = None
    new: Cue | None = None


class CuePreviewRequest(Struct):
    text: Annotated[str, Meta(max_length=5000)]
