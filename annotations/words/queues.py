"""Reads the word queues. Whether a word is known is derived from the lexicon, so any undo reopens the word."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import batched

from django.db.models import Count, F, Max, Q, QuerySet, Sum
from django.db.models.functions import Greatest, Substr
from msgspec import Struct

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.models import Project
from annotations.corpus.streaming import NOTE_BATCH_SIZE
from annotations.words.models import DecisionEffect, Scan, Sighting, Word
from lexicon.snapshots import get_project_snapshot
from nlp_engine.curation.effects import Excerpt
from nlp_engine.lexical import Entry, Lexicon
from nlp_engine.lexical.acronyms import choose_sense, extract_context_features
from nlp_engine.lexical.entries import fold_form
from nlp_engine.lexical.spelling.suggester import TRUSTED_COUNT, Suggester
from nlp_engine.lexical.word_counts import strip_plural_suffix
from nlp_engine.text.excerpts import build_excerpt

CONTEXT_LENGTH = 70  # characters of context on each side
MAX_CONTEXTS = 5
IS_PENDING = Q(is_known=False) | ~Q(sent_by="")


class WordContext(Struct):
    note: int
    note_name: str
    text: str
    offset: int  # of `text` in the note
    start: int
    end: int
    sense: str = ""  # what an acronym is read as here
    is_confirmed: bool = False  # a curator has confirmed that sense for this context


class Variant(Struct):
    id: int
    word: str
    count: int
    is_plural: bool  # of the group's first word


class Proposal(Struct):
    action: str
    value: str  # empty where the gazetteer is uncertain


class WordGroup(Struct):
    """A word and the variants that are decided with it."""

    variants: list[Variant]
    count: int
    notes: int  # that hold the first variant
    sent_by: str
    queue: str
    effect: int  # rule predictions that `proposal` would change; for an acronym, that another usual sense would
    proposal: Proposal | None = None
    contexts: list[WordContext] = []
    suggestions: list[str] = []
    long_form: str = ""  # as a note defines it
    senses: list[Entry] = []


class Coverage(Struct):
    scanned: datetime | None
    notes: int
    words: int
    known_at_scan: int  # occurrences
    known: int
    waiting: dict[str, dict[str, int]]  # groups, by queue and state
    predictions_changed: int  # by the decisions in this project that have not been undone


def compute_coverage(project: Project) -> Coverage:
    """Return the lexicon's coverage of the scanned notes of `project`, and the size of each queue."""
    words = Word.objects.filter(project=project)
    waiting: dict[str, dict[str, int]] = {queue: dict.fromkeys(Word.State.values, 0) for queue in Word.Queue.values}
    for queue, state, count in (
        words.filter(IS_PENDING).values_list("queue", "state").annotate(Count("head", distinct=True))
    ):
        waiting[queue][state] = count
    effects = DecisionEffect.objects.filter(project=project, change__undone=False)
    changed_count = effects.aggregate(total=Sum("prediction_count"))["total"] or 0
    if not (scan := Scan.objects.defer("vocabulary").filter(project=project).first()):
        return Coverage(None, 0, 0, 0, 0, waiting, changed_count)
    decided = words.filter(Q(is_known=True) | Q(state=Word.State.NAME), queue=Word.Queue.UNKNOWN)
    known_at_scan = scan.words - scan.unknown_words
    known = known_at_scan + (decided.aggregate(total=Sum("count"))["total"] or 0)
    return Coverage(scan.finished, scan.notes, scan.words, known_at_scan, known, waiting, changed_count)


def refresh_known_words(project: Project) -> Lexicon:
    """Update `Word.is_known` in `project` if its lexicon has changed since the last check. Return the snapshot."""
    lexicon = get_project_snapshot(project)
    stale_scans = Scan.objects.filter(project=project).exclude(lexicon=lexicon.name)
    if not stale_scans.exists():
        return lexicon
    rows = Word.objects.filter(project=project).values_list("pk", "queue", "written", "is_known")
    changed_ids: dict[bool, list[int]] = {True: [], False: []}  # by the new value
    for word_id, queue, written, was_known in rows:
        if is_known(lexicon, queue, written) != was_known:
            changed_ids[not was_known].append(word_id)
    for new_value, word_ids in changed_ids.items():
        for id_batch in batched(word_ids, NOTE_BATCH_SIZE, strict=False):
            Word.objects.filter(pk__in=id_batch).update(is_known=new_value)
    stale_scans.update(lexicon=lexicon.name)
    return lexicon


def is_known(lexicon: Lexicon, queue: str, written: str) -> bool:
    """Return whether `lexicon` resolves the form `written`, so that it no longer belongs in `queue`."""
    if queue == Word.Queue.PHRASES:
        return bool(lexicon.find_concepts(written))
    info = lexicon.get_word_info(written)
    return len(info.senses) < 2 if queue == Word.Queue.ACRONYMS else info.status != "unknown"


def get_pending_words(project: Project, queue: str, state: str, search_text: str = "") -> QuerySet[Word]:
    """Return the words in `state`, of `queue` or "all", whose group has a word that contains `search_text`."""
    words = Word.objects.filter(IS_PENDING, project=project, state=state)
    words = words if queue == "all" else words.filter(queue=queue)
    if not search_text:
        return words
    return words.filter(head__in=words.filter(key__icontains=fold_form(search_text)).values("head"))


def rank_groups(words: QuerySet[Word]) -> QuerySet:
    """Return the queue and head of each group: those that someone sent, then by effect, then by frequency."""
    groups = words.values("queue", "head").annotate(sent=Max("sent_by"), changes=Sum("effect"), total=Sum("count"))
    return groups.order_by("-sent", "-changes", "-total", "head", "queue")


def describe_groups(
    access: Access, words: QuerySet[Word], group_keys: Sequence[tuple[str, str]], lexicon: Lexicon
) -> list[WordGroup]:
    """Describe the groups of `words` that have the queue and head in `group_keys`, in that order."""
    members: dict[tuple[str, str], list[Word]] = {key: [] for key in group_keys}
    for word in words.filter(head__in=[head for _, head in group_keys]):
        members.get((word.queue, word.head), []).append(word)
    contexts, long_forms = _load_contexts(access, [word.pk for group in members.values() for word in group])
    suggester = build_suggester(access.project, lexicon)
    groups = []
    for group_words in filter(None, members.values()):
        group_words.sort(key=lambda word: (word.key != word.head, -word.count, word.key))
        first = group_words[0]
        group = WordGroup(
            variants=[
                Variant(word.pk, word.written, word.count, strip_plural_suffix(word.key) == first.key)
                for word in group_words
            ],
            count=sum(word.count for word in group_words),
            notes=first.notes,
            sent_by=max(word.sent_by for word in group_words),
            queue=first.queue,
            effect=sum(word.effect for word in group_words),
            contexts=_select_contexts([contexts[word.pk] for word in group_words]),
            long_form=long_forms.get(first.pk, ""),
        )
        if first.proposed_action and first.key == first.head:
            value = group.long_form if first.proposed_action == "expand" else first.proposed_value
            group.proposal = Proposal(first.proposed_action, value)
        if first.queue == Word.Queue.ACRONYMS:
            group.senses = list(lexicon.get_word_info(first.written).senses)
        elif first.queue == Word.Queue.UNKNOWN:
            excerpts = [
                Excerpt(context.text, context.start - context.offset, context.end - context.offset)
                for context in contexts[first.pk]
            ]
            suggestions = suggester.suggest_corrections(first.written, 6, excerpts)
            keys = {word.key for word in group_words}
            group.suggestions = [suggestion for suggestion in suggestions if suggestion.lower() not in keys][:5]
        groups.append(group)
    _fill_senses(access, [group for group in groups if group.senses], lexicon)
    audit.record_views(access, {context.note_name for group in groups for context in group.contexts}, "word queue")
    return groups


def _fill_senses(access: Access, groups: Sequence[WordGroup], lexicon: Lexicon) -> None:
    """Set `sense` and `is_confirmed` in the contexts of `groups`. Senses depend on the whole note."""
    contexts_by_note: dict[int, list[tuple[WordGroup, WordContext]]] = defaultdict(list)
    for group in groups:
        for context in group.contexts:
            contexts_by_note[context.note].append((group, context))
    for note_id, text in access.get_notes().filter(pk__in=contexts_by_note).values_list("pk", "text").iterator(100):
        tokens = lexicon.tokenize(text)
        for group, context in contexts_by_note[note_id]:
            index = tokens.find_token_range(context.start, context.end)[0]
            sense = choose_sense(group.senses, tokens, index, lexicon.words)
            context.sense = sense.value
            context.is_confirmed = extract_context_features(tokens, index, lexicon.words) in sense.contexts


def build_suggester(project: Project | None, lexicon: Lexicon) -> Suggester:
    """Return a spelling suggester for `lexicon` that uses the word counts of the last scan, except for names."""
    scan = Scan.objects.filter(project=project).values_list("pk", "finished").first() if project else None
    if scan is None:
        return Suggester(lexicon)
    unknown = Word.objects.filter(project=project, queue=Word.Queue.UNKNOWN, count__gte=TRUSTED_COUNT, is_known=False)
    return Suggester(
        lexicon, _load_vocabulary(*scan) | dict(unknown.exclude(state=Word.State.NAME).values_list("key", "count"))
    )


@lru_cache(maxsize=4)
def _load_vocabulary(scan_id: int, finished: datetime) -> dict[str, int]:
    """Return the word counts of scan `scan_id`. `finished` is only a cache key."""
    return Scan.objects.filter(pk=scan_id).values_list("vocabulary", flat=True).first() or {}


def _load_contexts(access: Access, word_ids: list[int]) -> tuple[dict[int, list[WordContext]], dict[int, str]]:
    """Return the contexts of `word_ids`, and the long forms that notes define for them, both by word ID."""
    fetch_length = CONTEXT_LENGTH + 1  # one more character shows whether the outermost word is whole
    offset = Greatest(F("start") - fetch_length, 0)
    text = Substr("note__text", offset + 1, F("end") + fetch_length - offset)
    occurrences = Sighting.objects.filter(word__in=word_ids, note__in=access.get_notes()).annotate(
        text=text, offset=offset
    )
    contexts: dict[int, list[WordContext]] = defaultdict(list)
    long_forms = {}
    fields = "word", "is_long_form", "note", "note__name", "text", "offset", "start", "end"
    for row in occurrences.order_by("pk").values_list(*fields, named=True):
        start, end = row.start - row.offset, row.end - row.offset
        if row.is_long_form:
            long_forms[row.word] = " ".join(row.text[start:end].split())
        else:
            excerpt_start, excerpt_text = build_excerpt(row.text, [(start, end)], CONTEXT_LENGTH)
            contexts[row.word].append(
                WordContext(row.note, row.note__name, excerpt_text, row.offset + excerpt_start, row.start, row.end)
            )
    return contexts, long_forms


def _select_contexts(context_lists: list[list[WordContext]]) -> list[WordContext]:
    """Return `MAX_CONTEXTS` contexts in note order, preferring different variants, and then different notes."""
    ranked: list[tuple[int, WordContext]] = []
    for contexts in context_lists:
        first_by_note = {context.note: context for context in reversed(contexts)}
        ranked += enumerate(sorted(contexts, key=lambda context: context is not first_by_note[context.note]))
    ranked.sort(key=lambda pair: pair[0])
    return sorted((context for _, context in ranked[:MAX_CONTEXTS]), key=lambda context: (context.note, context.start))
