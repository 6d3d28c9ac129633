"""Measures how the CPU time of a bulk fix in one invented note, and of its undo, grows with the note's size.

    python -m benchmarks.growth.edits [--sizes 100000 1000000]

The note has two spans, a relation and one occurrence to fix for every 100 characters. Linear growth gives a ratio equal
to that of the sizes.
"""

import argparse
import os
from collections.abc import Callable
from functools import partial

import django
from django.core.management import call_command

from benchmarks.harness import create_installation, measure_time, print_table
from nlp_engine.document import Document, Relation, Span
from nlp_engine.editing.edits import AddRelation, AddSpan, Edit, ExpectFree, RelabelSpan, RemoveSpan
from nlp_engine.schema import get_preset

SENTENCE = "Aspirin was given for pain, and fever was noted.".ljust(100)
REPEAT_COUNT = 3

# By operation: the group of edits for the sentence with a given index.
OPERATIONS: dict[str, Callable[[int], list[Edit]]] = {
    "add spans": lambda index: [
        ExpectFree(100 * index + 32, 100 * index + 37),
        AddSpan(100 * index + 32, 100 * index + 37, "problem"),
    ],
    "relabel spans": lambda index: [RelabelSpan(id=f"A{index}", label="test")],
    "remove related spans": lambda index: [RemoveSpan(id=f"B{index}")],
    "add relations": lambda index: [AddRelation(f"A{index}", f"B{index}", "TrIP")],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[100_000, 1_000_000], metavar="CHARACTERS")
    sizes = parser.parse_args().sizes
    with create_installation() as site:
        os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="clinreview.settings")
        django.setup()
        call_command("migrate", verbosity=0)
        small, large = (measure_operations(size // len(SENTENCE)) for size in sizes)
    header = ["Operation", *(f"{size:,} characters, CPU s" for size in sizes), "Ratio"]
    print_table(header, [(name, small[name], large[name], large[name] / small[name]) for name in small])


def build_note(sentence_count: int) -> Document:
    spans = [
        Span(f"{prefix}{index}", 100 * index + start, 100 * index + end, label)
        for index in range(sentence_count)
        for prefix, start, end, label in (("A", 0, 7, "treatment"), ("B", 22, 26, "problem"))
    ]
    relations = [Relation(f"R{index}", f"A{index}", f"B{index}", "TrAP") for index in range(sentence_count)]
    return Document(name="note", text=SENTENCE * sentence_count, spans=tuple(spans), relations=tuple(relations))


def measure_operations(sentence_count: int) -> dict[str, float]:
    """Return the least CPU seconds that each operation and its undo take together."""
    from annotations.corpus.access import Access
    from annotations.corpus.editing import edit_notes, undo_edit_batch
    from annotations.corpus.models import GOLD
    from annotations.corpus.projects import create_project
    from annotations.corpus.store import add_notes, write_rows

    access = Access.for_system(create_project(f"edits-{sentence_count}", schema=get_preset("i2b2-2010")))
    [note_id] = add_notes(access.project, [note := build_note(sentence_count)])
    write_rows(access.get_layer(GOLD), {note_id: note})

    def apply_and_undo(groups: list[list[Edit]]) -> None:
        outcome, stale_groups = edit_notes(access, {note_id: groups}, "Bulk fix")
        if stale_groups:
            raise SystemExit(f"{len(stale_groups)} of {len(groups)} groups of edits did not apply.")
        undo_edit_batch(access, outcome.batch.pk)

    seconds = {}
    for name, build_group in OPERATIONS.items():
        groups = [build_group(index) for index in range(sentence_count)]
        seconds[name] = min(measure_time(partial(apply_and_undo, groups)).cpu for _ in range(REPEAT_COUNT))
    return seconds


if __name__ == "__main__":
    main()
