"""Permanently erases people's names from a lexicon's entries, history and compiled files."""

import re
from collections.abc import Collection, Iterable
from itertools import batched
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet

from annotations.corpus.models import Project
from lexicon import store
from lexicon.access import get_lexicon_projects
from lexicon.models import Change, ChangeItem, Lexicon, Terminology
from lexicon.snapshots import delete_unused_parts
from nlp_engine.lexical.entries import fold_form

PERSON = "person"
REDACTION = "[erased]"
_WORD = re.compile(r"\w+(?:['’]\w+)*")


class NameFilter:
    """Finds names, given as folded forms, in the JSON state of an entry."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = set(names)

    def is_about_name(self, state: dict[str, Any]) -> bool:
        """Return whether the entry's form or value is a name, or it is a person or coded phrase that has one."""
        if state["kind"] not in ("gazetteer", "code"):
            return fold_form(state["form"]) in self.names or fold_form(state["value"]) in self.names
        words = _WORD.findall(state["form"]) if state["value"] == PERSON or state["kind"] == "code" else ()
        return not self.names.isdisjoint(map(fold_form, (state["form"], *words)))

    def redact_state(self, state: dict[str, Any] | None) -> dict[str, Any] | None:
        """Return None if the entry is about a name, and else `state` without the hints and features that hold one."""
        if state is None or self.is_about_name(state):
            return None
        redacted = state | {"hints": self._remove_names(state["hints"])}
        if contexts := state.get("contexts"):
            redacted["contexts"] = [self._remove_names(features) for features in contexts]
        return redacted

    def _remove_names(self, texts: Iterable[str]) -> list[str]:
        return [text for text in texts if self.names.isdisjoint(map(fold_form, _WORD.findall(text)))]


def get_person_names(items: QuerySet[ChangeItem]) -> set[str]:
    """Return the folded forms that `items` filed under `person`."""
    return set(items.filter(after__kind="gazetteer", after__value=PERSON).values_list("key", flat=True))


def get_project_lexicons(project: Project) -> QuerySet[Lexicon]:
    """Return the lexicons that `project` uses, owns or has changed."""
    changed = Change.objects.filter(project=project).values("lexicon")
    return Lexicon.objects.filter(Q(choice__project=project) | Q(owner=project) | Q(pk__in=changed)).distinct()


@transaction.atomic
def erase_names(lexicon: Lexicon, author: store.Author, names: Collection[str]) -> int:
    """Erase the folded forms in `names` from `lexicon`. Return the number of history items that contained one."""
    store.lock_lexicon(lexicon)
    name_filter = NameFilter(names)
    keys = set(names)
    erased_forms: dict[int, set[str]] = {}  # by change ID
    item_count = 0
    items = ChangeItem.objects.filter(change__lexicon=lexicon).exclude(slot=store.CUES)
    matches = [
        (item, states)
        for item in items.iterator()
        if (states := [name_filter.redact_state(item.before), name_filter.redact_state(item.after)])
        != [item.before, item.after]
    ]
    for item, (before, after) in matches:
        item_count += 1
        keys.add(item.key)
        forms = erased_forms.setdefault(item.change_id, set())
        forms.update(state["form"] for state in (item.before, item.after) if state and name_filter.is_about_name(state))
        row = lexicon.entries.filter(change=item.change_id, slot=item.slot)
        if after:
            row.update(hints=after["hints"], contexts=after.get("contexts", []))
        else:
            row.delete()
        if before or after:
            item.before, item.after = before, after
            item.save(update_fields=["before", "after"])
        else:
            Change.objects.filter(pk=item.change_id).update(size=F("size") - 1)
            item.delete()
    if not item_count:
        return 0
    _redact_changes(erased_forms, names)
    Lexicon.objects.filter(pk=lexicon.pk).update(compiled={}, revision=F("revision") + 1)
    store.audit_change(lexicon, author, f"erasure of a name (history items: {item_count:,})")
    transaction.on_commit(lambda: delete_unused_parts(keys=keys))
    return item_count


@transaction.atomic
def release_lexicons(project: Project, author: store.Author, marked_names: Collection[str]) -> None:
    """Prepare the deletion of `project`: delete the lexicons that only it has, and its private data in the others.

    That data is its licensed terminologies, and the words that it filed under `person` or marked as names.
    """
    licensed = Terminology.objects.filter(project=project, licensed=True)
    part_names = set(licensed.values_list("part", flat=True))
    licensed.delete()
    keys: set[str] = set()
    for lexicon in get_project_lexicons(project):
        items = ChangeItem.objects.filter(change__lexicon=lexicon)
        successor = get_lexicon_projects(lexicon).exclude(pk=project.pk).order_by("pk").first()
        if lexicon.owner_id == project.pk and successor is None:
            part_names.update(lexicon.terminologies.values_list("part", flat=True))
            keys.update(items.exclude(slot=store.CUES).values_list("key", flat=True))
            lexicon.delete()
            continue
        if lexicon.owner_id == project.pk:
            Lexicon.objects.filter(pk=lexicon.pk).update(owner=successor)
        project_items = items.filter(change__project=project)
        names = get_person_names(project_items) | set(project_items.values_list("key", flat=True)).intersection(
            marked_names
        )
        if names:
            erase_names(lexicon, author, names)
    transaction.on_commit(lambda: delete_unused_parts(part_names=part_names, keys=keys))


def _redact_changes(erased_forms: dict[int, set[str]], names: Collection[str]) -> None:
    """Delete each change in `erased_forms` that has nothing left, and redact the summaries of the others."""
    for batch in batched(erased_forms, store.BATCH_SIZE, strict=False):
        changes = Change.objects.filter(pk__in=batch)
        changes.filter(items=None, terminologies=None, undone_terminologies=None).delete()
        for change in changes:
            summary = change.summary.lower()
            forms = [form for form in (*erased_forms[change.pk], *names) if form.lower() in summary]
            for form in sorted(forms, key=len, reverse=True):
                change.summary = re.sub(re.escape(form), REDACTION, change.summary, flags=re.IGNORECASE)[:300]
            change.save(update_fields=["summary"])
