"""Times every page, API call, command and job as a project grows, and compares with the peers where possible.

    python -m benchmarks.scale --label-studio VENV --doccano VENV

With `--keep`, installations and figures stay in that directory and later runs reuse them, so `--only` can repeat a
part. The scenarios `words`, `scores`, `tables` and `commands` read the results of `scan` and `predict`. Each figure is
printed to stderr when it is measured. A step that fails is listed at the end, and does not stop the others.
"""

import argparse
import json
import math
import signal
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.scale import calls, corpus, jobs, language_model, learning, peer_comparison, report, studies
from benchmarks.scale.costs import Results, TimeLimitReached
from benchmarks.scale.databases import DATABASES
from benchmarks.scale.pages import measure_pages
from benchmarks.scale.runner import ScenarioRunner
from benchmarks.scale.search import SEARCH, measure_search
from benchmarks.scale.sites import SAMPLE, Site, create_site
from tests.support.llm_server import run_stand_in_server

Scenario = Callable[[ScenarioRunner], None]
SIZE_SCENARIOS: list[Scenario] = [
    jobs.measure_predict, jobs.measure_scan, jobs.measure_review,
    calls.measure_notes, calls.measure_project, calls.measure_inbox, calls.measure_words, calls.measure_resources,
    calls.measure_labels, calls.measure_scores, calls.measure_team,
    studies.measure_quality, studies.measure_coding, studies.measure_tables, studies.measure_patients,
    studies.measure_recognizers, studies.measure_annotate, measure_pages,
    jobs.measure_commands, jobs.measure_job_commands, language_model.measure_llm, jobs.measure_adjudicate,
    jobs.measure_transfer, jobs.measure_rewrite,
]  # fmt: skip
TRAINING_SCENARIOS: list[Scenario] = [
    learning.measure_train,
    learning.measure_validate,
    learning.measure_models,
    learning.measure_networks,
    learning.measure_experiment,
    learning.measure_experiments,
]
# Commands that do the same work as a timed job. They run only at the smallest size, on the first database.
COMMAND_PARTS = {"job_commands", "train", "validate", "experiment"}
FULL_DEFAULTS = {
    "sizes": [1000, 10_000],
    "annotated": [20, 200],
    "search_sizes": [1000, 100_000],
    "peer_sizes": [1000, 10_000],
    "time_limit": math.inf,
}
QUICK_DEFAULTS = {
    "sizes": [1000],
    "annotated": [20],
    "search_sizes": [1000, 10_000],
    "peer_sizes": [1000],
    "time_limit": 19,
}


def get_scenario_name(scenario: Scenario) -> str:
    return scenario.__name__.removeprefix("measure_")


PART_NAMES = ["peers", "search", *map(get_scenario_name, SIZE_SCENARIOS + TRAINING_SCENARIOS), "workers"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="every part, at smaller default sizes")
    parser.add_argument("--sizes", type=int, nargs="+", help="note counts for pages, requests, jobs and commands")
    parser.add_argument("--annotated", type=int, nargs="+", help="note counts for the scenarios that train")
    parser.add_argument("--search-sizes", type=int, nargs="+")
    parser.add_argument("--peer-sizes", type=int, nargs="+")
    parser.add_argument("--time-limit", type=float, metavar="MINUTES", help="after which no step starts")
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=list(DATABASES))
    parser.add_argument(
        "--only", nargs="*", choices=PART_NAMES, default=PART_NAMES, help="with none, print the saved figures"
    )
    parser.add_argument("--label-studio", type=Path, metavar="VENV")
    parser.add_argument("--doccano", type=Path, metavar="VENV")
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY")
    parser.set_defaults(**(QUICK_DEFAULTS if parser.parse_args().quick else FULL_DEFAULTS))
    return parser.parse_args()


def run_scenarios(site: Site, scenarios: list[Scenario], results: Results) -> None:
    with ExitStack() as stack:
        site.app.variables |= stack.enter_context(run_stand_in_server(language_model.build_reply)).variables
        server = stack.enter_context(site.run_signed_in_server(workers=2))
        description = server.session.get(f"{server.address}/api/schema/", headers={"Accept": "application/json"})
        results.path.with_name("openapi.json").write_bytes(description.content)
        for scenario in scenarios:
            with results.run_part(f"{site.title}, {get_scenario_name(scenario)}"):
                scenario(ScenarioRunner(site, server, results))


def compare_workers(site: Site, results: Results) -> None:
    """Time the parallel jobs on one and on two newly started workers. Each prediction writes its own layer."""
    for workers in (1, 2):
        with site.run_signed_in_server(workers) as server:
            runner, name = ScenarioRunner(site, server, results), f"on {workers} of 2 workers"
            runner.time_job("predict/", {"model_from": SAMPLE, "layer": f"workers-{workers}"}, name=name)
            runner.time_job("words/scan/", name=name)


def measure_peers(options: argparse.Namespace, directory: Path, temp_directory: Path, results: Results) -> None:
    venvs = {
        name: venv for name, venv in (("Label Studio", options.label_studio), ("doccano", options.doccano)) if venv
    }
    for database in options.databases:
        with (
            results.run_part(f"{database}, peers"),
            peer_comparison.run_tools(venvs, database, directory, temp_directory, results) as sessions,
        ):
            peer_comparison.compare_tools(sessions, options.peer_sizes, results)


def measure_size(options: argparse.Namespace, directory: Path, size: int, results: Results) -> None:
    """Run the scenarios on each database with `size` notes. Workers are compared once, at the largest size."""
    for database in options.databases:
        parts = set(options.only)
        if database != options.databases[0] or size != min(options.sizes):
            parts -= COMMAND_PARTS
        if database != options.databases[0] or size != max(options.sizes):
            parts.discard("workers")
        scenarios = [scenario for scenario in SIZE_SCENARIOS if get_scenario_name(scenario) in parts]
        if not (scenarios or "workers" in parts):
            continue
        site_directory = directory / f"{database}-{size}"
        with results.run_part(site_directory.name), create_site(site_directory, database, size) as site:
            site.populate()
            if scenarios:
                run_scenarios(site, scenarios, results)
            if "workers" in parts:
                with results.run_part(f"{site.title}, workers"):
                    compare_workers(site, results)


def measure_training(options: argparse.Namespace, temp_directory: Path, results: Results) -> None:
    """Run the scenarios that train on the first database only, since the engine takes nearly all of their time."""
    database = options.databases[0]
    for size in options.annotated:
        parts = set(options.only) if size == min(options.annotated) else set(options.only) - COMMAND_PARTS
        if not (scenarios := [scenario for scenario in TRAINING_SCENARIOS if get_scenario_name(scenario) in parts]):
            continue
        site_directory = temp_directory / f"learning-{database}-{size}"
        with results.run_part(site_directory.name), create_site(site_directory, database, size) as site:
            site.import_gold(corpus.generate_balanced_notes)
            run_scenarios(site, scenarios, results)


def measure_parts(options: argparse.Namespace, directory: Path, temp_directory: Path, results: Results) -> None:
    """Run the selected parts. The larger `sizes` come last, so that a time limit leaves the others whole."""
    if "peers" in options.only:
        measure_peers(options, directory, temp_directory, results)
        report.print_results(results, peer_comparison.PEERS)
    if "search" in options.only:
        for database in options.databases:
            with results.run_part(f"{database}, search"):
                measure_search(directory, database, options.search_sizes, results)
        report.print_results(results, SEARCH)
    measure_training(options, temp_directory, results)
    for size in sorted(options.sizes):
        measure_size(options, directory, size, results)


def main() -> None:
    options = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with tempfile.TemporaryDirectory() as temp_directory:
        Path(temp_directory).chmod(0o711)  # under root, PostgreSQL runs as another user
        (directory := (options.keep or Path(temp_directory)).absolute()).mkdir(exist_ok=True)
        results = Results(directory / "figures.jsonl", time.monotonic() + 60 * options.time_limit)
        try:
            measure_parts(options, directory, Path(temp_directory), results)
        except TimeLimitReached as error:
            results.failures.append(f"The time limit was reached before {error}.")
        print("\n# All results")
        report.print_results(results)
        if (description := directory / "openapi.json").exists():
            operations = report.list_untimed_operations(json.loads(description.read_bytes()), results)
            print("\nNot timed:", ", ".join(operations) or "nothing")
    if results.failures:
        raise SystemExit("\n".join(["Failed:", *results.failures]))


if __name__ == "__main__":
    main()
