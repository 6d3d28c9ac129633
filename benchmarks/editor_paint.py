"""Measures the time from navigation until a note's spans are painted, alternating between clinreview and doccano.

python -m benchmarks.editor_paint DOCCANO_VENV [--size 100000] [--runs 7]
"""

import argparse
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, cycle
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, BrowserContext, Page, sync_playwright

from benchmarks.harness import create_installation, import_peer_script, print_table
from benchmarks.scale import corpus
from benchmarks.scale.corpus import Note
from benchmarks.serving import run_peer_server, run_server
from tests.support.sign_in import sign_in_browser

# doccano loads fonts from a CDN. These flags fail that lookup immediately, so it adds no time.
LOOPBACK_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
# Chromium loads its own address bar pages for each automated tab, which competes with the page for the CPU.
TAB_START_UP_MS = 2000
PAINT_OBSERVER_SCRIPT = """window.painted = new Promise((resolve) => {
    const afterFrame = () => setTimeout(() => resolve(performance.now()));
    const poll = () => document.querySelector(%s) ? afterFrame() : requestAnimationFrame(poll);
    requestAnimationFrame(poll);
});"""
# Presses n, and resolves to the milliseconds until the first frame with the next note's spans has ended.
NEXT_NOTE_SCRIPT = """() => new Promise((resolve) => {
    const [start, oldMark] = [performance.now(), document.querySelector(".mark")];
    const afterFrame = () => setTimeout(() => resolve(performance.now() - start));
    const isDrawn = () => !oldMark.isConnected && document.querySelector(".mark");
    const poll = () => isDrawn() ? afterFrame() : requestAnimationFrame(poll);
    document.dispatchEvent(new KeyboardEvent("keydown", { key: "n" }));
    requestAnimationFrame(poll);
})"""


@dataclass
class Editor:
    name: str
    context: BrowserContext
    note_urls: list[str]
    span_selector: str  # selects a drawn span

    def open_tab(self) -> Page:
        page = self.context.new_page()
        page.add_init_script(PAINT_OBSERVER_SCRIPT % json.dumps(self.span_selector))
        return page

    def measure_paint_ms(self, page: Page, note_index: int) -> float:
        """Load the note at `note_index`, and return the milliseconds until the first frame with a span has ended."""
        page.goto(self.note_urls[note_index], wait_until="commit", timeout=120_000)
        return page.evaluate("Promise.race([painted, new Promise((_, fail) => setTimeout(fail, 120000, 'timeout'))])")

    def measure_new_tab_ms(self, note_index: int, delay_ms: int = 0) -> float:
        """Measure a load that starts `delay_ms` after its tab was created."""
        with self.open_tab() as page:
            page.wait_for_timeout(delay_ms)
            return self.measure_paint_ms(page, note_index)

    def measure_open_tab_ms(self, note_index: int) -> float:
        """Measure a load in a tab that already shows a page of this site, as after a click in the note list."""
        with self.open_tab() as page:
            self.measure_paint_ms(page, note_index)
            page.wait_for_load_state("networkidle")
            return self.measure_paint_ms(page, note_index)

    def measure_next_note_ms(self) -> float:
        """Measure the step from the first note to the second in clinreview."""
        with self.open_tab() as page:
            self.measure_paint_ms(page, 0)
            page.wait_for_load_state("networkidle")
            return page.evaluate(NEXT_NOTE_SCRIPT)


def sample_notes(size: int) -> list[Note]:
    """Return two MACCROBAT notes of median span count, and a concatenation of at least `size` characters."""
    peers, notes = import_peer_script("peer_tools"), corpus.load_case_reports()
    middle = len(notes) // 2
    median_notes = sorted(notes, key=lambda note: len(note[1]))[middle : middle + 2]
    return [*median_notes, next(note for note in accumulate(cycle(notes), peers.join) if len(note[0]) >= size)]


def describe_note(note: Note) -> str:
    return f"{len(note[0]):,} characters, {len(note[1]):,} spans"


@contextmanager
def run_doccano(browser: Browser, venv: Path, notes: Sequence[Note]) -> Iterator[Editor]:
    with run_peer_server("Doccano", venv, corpus.LABELS) as (peer, user):
        addresses = []
        for index, note in enumerate(notes):
            peer.load(user, project := peer.project(user, f"note {index}"), peer.encode([note]))
            addresses.append(f"{peer.url}/projects/{project}/sequence-labeling?page=1")
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        context.add_cookies([{"name": cookie.name, "value": cookie.value, "url": peer.url} for cookie in user.cookies])
        yield Editor("doccano", context, addresses, "svg g line")


@contextmanager
def run_clinreview(browser: Browser, notes: Sequence[Note]) -> Iterator[Editor]:
    with create_installation() as app:
        app.run("import", corpus.write_notes(app.home / "notes.jsonl", notes), "--project", "paint")
        with run_server(app) as server:
            context = browser.new_context(viewport={"width": 1440, "height": 900})
            with context.new_page() as page:
                sign_in_browser(page, server.create_sign_in_link("paint"))
            results = context.request.get(f"{server.address}/api/projects/paint/notes/").json()["results"]
            addresses = [f"{server.address}/projects/paint/notes/{note['id']}/" for note in results]
            yield Editor("clinreview", context, addresses, ".mark")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("doccano", type=Path, help="a virtual environment with doccano in it")
    parser.add_argument("--size", type=int, default=100_000, help="characters in the long note; 0 skips it")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    notes = sample_notes(options.size)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=LOOPBACK_ONLY)
        with run_clinreview(browser, notes) as editor, run_doccano(browser, options.doccano, notes) as peer_editor:

            def compare_editors(name: str, measure_ms: Callable[[Editor], float], run_count: int) -> Sequence[object]:
                times = [(measure_ms(editor), measure_ms(peer_editor)) for _ in range(run_count)]
                editor_ms, peer_ms = map(median, zip(*times, strict=True))
                return name, round(editor_ms), round(peer_ms), peer_ms / editor_ms

            ordinary, long = describe_note(notes[0]), describe_note(notes[2])
            rows = [
                compare_editors(f"{ordinary}, first visit", lambda tool: tool.measure_new_tab_ms(0), 1),
                compare_editors(f"{ordinary}, new tab", lambda tool: tool.measure_new_tab_ms(0), options.runs),
                compare_editors(
                    f"{ordinary}, blank tab", lambda tool: tool.measure_new_tab_ms(0, TAB_START_UP_MS), options.runs
                ),
                compare_editors(f"{ordinary}, open tab", lambda tool: tool.measure_open_tab_ms(0), options.runs),
                ("the next note", round(median(editor.measure_next_note_ms() for _ in range(options.runs))), "", ""),
            ]
            if options.size:
                rows.append(compare_editors(f"{long}, new tab", lambda tool: tool.measure_new_tab_ms(2), options.runs))
    print_table(["note", "clinreview, ms", "doccano, ms", "times as fast"], rows)


if __name__ == "__main__":
    main()
