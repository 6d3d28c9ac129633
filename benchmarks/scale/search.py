"""Times the same searches in projects of several sizes, whose servers run at once and alternate."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.harness import import_peer_script
from benchmarks.scale.calls import get_middle_note
from benchmarks.scale.costs import Results, measure_alternately
from benchmarks.scale.runner import ScenarioRunner
from benchmarks.scale.sites import create_site
from benchmarks.scale.vocabulary import ABSENT_LETTERS

SEARCH = "Search"
ROUTES = {
    "A rare word": "notes/?q={rare}",
    "A common word": "notes/?q=fever",
    "The same, sorted by name": "notes/?q=fever&sort=name",
    "The previous and next hit": "notes/{note}/neighbours/?q=fever",
    "Two letters that no note has": f"notes/?q={ABSENT_LETTERS}",
    "A rare word, sorted by name": "notes/?q={rare}&sort=name",
    "A rare word's previous and next hit": "notes/{note}/neighbours/?q={rare}",
    "The previous and next hit by name": "notes/{note}/neighbours/?q=fever&sort=name",
    "A phrase that most notes have": "notes/?q=the patient",
    "A common word and a label": "notes/?q=fever&label=test",
    "Alternatives with a wildcard": "notes/?q=pneumo* OR chf",
    "No search": "notes/",
}


def measure_search(directory: Path, database_name: str, sizes: Sequence[int], results: Results) -> None:
    """Time `ROUTES` at each of `sizes`. Installations in `directory` are reused, and no step changes their notes."""
    with ExitStack() as stack:
        runners = []
        for size in sizes:
            site = stack.enter_context(create_site(directory / f"search-{database_name}-{size}", database_name, size))
            site.import_gold()
            runners.append(runner := ScenarioRunner(site, stack.enter_context(site.run_signed_in_server(0)), results))
            runner.parameters["rare"] = import_peer_script("peer_tools").RARE
            get_middle_note(runner)
            _check_hit_counts(runner)
        for step, route in ROUTES.items():
            with results.catch_failure(f"{database_name}, {step}"):
                actions = {each.site.title: (each.list_processes, partial(each.call, "GET", route)) for each in runners}
                for column, cost in measure_alternately(actions).items():
                    results.add(SEARCH, step, column, cost)


def _check_hit_counts(runner: ScenarioRunner) -> None:
    for query, expected_count in (("{rare}", min(runner.site.size // 1000, 1000)), (ABSENT_LETTERS, 0)):
        if (count := runner.call("GET", f"notes/?q={query}")["count"]) != expected_count:
            raise SystemExit(f"{query} has {count} hits, not {expected_count}.")
