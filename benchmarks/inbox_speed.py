"""Measures the inbox's latency in Chromium and through the API, as the project grows.

    python -m benchmarks.inbox_speed [--notes 1000 100000] [--looks 40]

Each note is the start of a demo note with one truncated span, so that every note has a finding after import.
"""

import argparse
import shutil
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

import msgspec
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from annotations.pages.demo.markup import read_demo_notes
from benchmarks.harness import create_installation, print_table
from benchmarks.serving import Server, run_server
from nlp_engine.document import Document
from tests.support.sign_in import sign_in_browser

NOTE_LENGTH = 400
DECISION_INTERVAL_SECONDS = 0.3

# From the key going down until the frame that shows the next finding has been painted.
NEXT_FINDING_SCRIPT = """key => new Promise((resolve) => {
  const getFindingId = () => document.querySelector("[data-finding]")?.dataset.finding;
  const [before, startTime] = [getFindingId(), performance.now()];
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const painted = () => setTimeout(() => resolve(performance.now() - startTime));
  const watch = () => (getFindingId() && getFindingId() !== before ? painted() : requestAnimationFrame(watch));
  requestAnimationFrame(watch);
})"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--looks", type=int, default=40)
    options = parser.parse_args()
    columns = [measure_size(size, options.looks) for size in options.notes]
    header = ["Median ms", *(f"{size:,} notes" for size in options.notes)]
    print_table(header, ([name, *(round(column[name]) for column in columns)] for name in columns[0]))


def measure_size(size: int, decision_count: int) -> dict[str, float]:
    with create_installation() as site:
        write_corpus(site.home / "notes.jsonl", size)
        site.run("import", site.home / "notes.jsonl", "--project", "ward")
        link = site.run("user", "kim").result.split()[-1].split("/", 3)[3]
        with run_server(site) as server:
            server.sign_in("ward", role="reviewer")
            return time_page(f"{server.address}/{link}?next=/projects/ward/inbox/", decision_count) | time_api(
                server, decision_count
            )


def write_corpus(path: Path, size: int) -> None:
    templates = [_truncate_one_span(note.document) for note in read_demo_notes() if note.document.done]
    with path.open("wb") as file:
        for index, note in zip(range(size), cycle(templates)):
            line = {"name": f"n{index}", "text": f"{note.text}\nVisit {index}", "spans": note.spans}
            file.write(msgspec.json.encode(line) + b"\n")


def _truncate_one_span(note: Document) -> Document:
    spans = [span for span in note.spans if span.end < NOTE_LENGTH]
    target_span = next(
        span for span in spans if span.quote(note.text)[-3:].isalpha() and note.text[span.end - 1].islower()
    )
    truncated_spans = tuple(replace(span, end=span.end - 1) if span is target_span else span for span in spans)
    return Document(name=note.name, text=note.text[:NOTE_LENGTH], spans=truncated_spans)


def time_page(link: str, decision_count: int) -> dict[str, float]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        sign_in_browser(page, link)

        def open_inbox() -> None:
            page.reload(wait_until="commit")
            page.locator("[data-finding]").wait_for()

        load_ms = measure_median_ms(open_inbox, 5)
        latencies = []
        for key, _ in zip(cycle("aad"), range(decision_count)):
            time.sleep(DECISION_INTERVAL_SECONDS)
            latencies.append(page.evaluate(NEXT_FINDING_SCRIPT, key))
    return {
        "Next finding, key to paint": median(latencies),
        "Next finding, slowest": max(latencies),
        "Open the page": load_ms,
    }


def time_api(server: Server, decision_count: int) -> dict[str, float]:
    def get_json(path: str) -> Any:
        return server.call("GET", f"projects/ward/{path}").json()

    def accept_finding() -> None:
        server.call(
            "POST", "projects/ward/decisions/", json={"verdict": "accepted", "findings": [next(open_findings)["id"]]}
        )

    times = {
        f"GET {path}": measure_median_ms(partial(get_json, path), 9)
        for path in ("findings/", "findings/summary/", "patterns/")
    }
    open_findings = iter(get_json(f"findings/?limit={decision_count}")["results"])
    return times | {"Accept a finding": measure_median_ms(accept_finding, decision_count)}


def measure_median_ms(operation: Callable[[], object], repeat_count: int) -> float:
    durations = []
    for _ in range(repeat_count):
        start_time = time.perf_counter()
        operation()
        durations.append(1000 * (time.perf_counter() - start_time))
    return median(durations)


if __name__ == "__main__":
    main()
