"""Measures how the CPU time of a bulk fix from a search, and of a page of the inbox, grows with their size.

    python -m benchmarks.growth.inbox

The bulk fix is in one invented note, with one occurrence in every 100 characters. Linear growth gives a ratio of 10.
"""

import os

import django
from django.core.management import call_command

from benchmarks.growth.edits import REPEAT_COUNT, SENTENCE, build_note
from benchmarks.harness import create_installation, measure_time, print_table
from nlp_engine.document import Document, Span
from nlp_engine.schema import get_preset
from nlp_engine.validation.span_fixes import build_span_finding

FINDINGS_PER_NOTE = 10
DECISION_COUNT = 500


def main() -> None:
    with create_installation() as site:
        os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="clinreview.settings")
        django.setup()
        call_command("migrate", verbosity=0)
        for unit, sizes, measure in (
            ("characters", (100_000, 1_000_000), measure_bulk_fix),
            ("findings", (5_000, 50_000), measure_list),
        ):
            small, large = map(measure, sizes)
            header = ["Operation", *(f"{size:,} {unit}, CPU s" for size in sizes), "Ratio"]
            print_table(header, [(name, small[name], large[name], large[name] / small[name]) for name in small])
            print()


def measure_bulk_fix(character_count: int) -> dict[str, float]:
    from annotations.corpus.access import Access
    from annotations.review.decisions import Fix, fix_occurrences
    from annotations.review.phrases import find_phrase_occurrences
    from tests.support.projects import make_project

    note = build_note(character_count // len(SENTENCE))
    access = Access.for_system(make_project([note], f"fix-{character_count}", get_preset("i2b2-2010")))
    previews = [measure_time(lambda: find_phrase_occurrences(access, "fever", "problem")) for _ in range(REPEAT_COUNT)]
    fixes = [Fix(place.note_id, place.edits, len(place.takes)) for place in previews[0].result.results]
    applied = measure_time(lambda: fix_occurrences(access, "Label fever", fixes))
    if applied.result.skipped or len(fixes) != character_count // len(SENTENCE):
        raise SystemExit(f"{applied.result.skipped} of {len(fixes)} fixes did not apply.")
    return {"Preview every occurrence": min(preview.cpu for preview in previews), "Apply the fixes": applied.cpu}


def measure_list(finding_count: int) -> dict[str, float]:
    from annotations.corpus.access import Access
    from annotations.review.decisions import decide_findings
    from annotations.review.inbox import PageRequest, get_findings_page
    from annotations.review.models import Listing
    from tests.support.findings import fill_inbox
    from tests.support.projects import make_project

    notes = [
        Document(
            name=f"n{index}", text=" ".join(f"w{(index + 97 * word) % 9999:04}" for word in range(FINDINGS_PER_NOTE))
        )
        for index in range(finding_count // FINDINGS_PER_NOTE)
    ]
    findings = [
        build_span_finding(note, [], [Span("", 6 * word, 6 * word + 5, "problem")], 1 / (2 + (index + word) % 101), "")
        for index, note in enumerate(notes)
        for word in range(FINDINGS_PER_NOTE)
    ]
    access = Access.for_system(
        fill_inbox(make_project(notes, f"list-{finding_count}", get_preset("i2b2-2010")), findings)
    )
    listing = Listing.objects.get(layer__project=access.project)
    decide_findings(access, "dismissed", list(listing.findings.values_list("pk", flat=True)[:DECISION_COUNT]), {})

    def time_page(offset: int) -> float:
        return measure_time(
            lambda: get_findings_page(access, listing, {}, PageRequest(offset, 40, per_pattern=2), 240)
        ).cpu

    return {
        "First request of a process": time_page(0),
        "Page 1": min(time_page(0) for _ in range(REPEAT_COUNT)),
        "Page 25": min(time_page(960) for _ in range(REPEAT_COUNT)),
    }


if __name__ == "__main__":
    main()
