"""Measures the mention table, `annotate/` and `next-note/` on a running server.

    python -m benchmarks.mention_table [--notes 100000]

Each invented note has a patient, a date, about 250 characters, and one drug with its dose.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from annotations.pages.demo.markup import read_demo_notes
from benchmarks.harness import create_installation, print_table
from benchmarks.serving import Server, run_server

PREFIX = "HISTORY: Seen in clinic for review. She feels well and denies chest pain, cough or fever.\nMEDICATIONS: "
SUFFIX = " by mouth every morning.\nPLAN: Continue the same dose, repeat the blood tests, and return in three months."
WARM_REQUEST_COUNT = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=100_000)
    note_count = parser.parse_args().notes
    with create_installation() as site:
        write_corpus(site.home / "notes.jsonl", note_count)
        site.run("import", site.home / "notes.jsonl", "--project", "ward", "--schema", "medications")
        with run_server(site) as server:
            server.sign_in("ward")
            print_table(["Request", "CPU seconds", "Largest process after it, MB"], measure_requests(server))


def write_corpus(path: Path, note_count: int) -> None:
    """Write `note_count` notes to `path`. Every hundredth note has no annotations."""
    with path.open("wb") as file:
        for index in range(note_count):
            dose, start = f"{index % 500 + 1} mg", len(PREFIX)
            line = {
                "name": f"n{index}",
                "text": f"{PREFIX}Lasix {dose}{SUFFIX} Visit {index}.",
                "meta": {"patient_id": f"p{index // 5}", "date": f"2024-03-{index % 28 + 1:02}"},
            }
            spans = [
                {"id": "T1", "start": start, "end": start + 5, "label": "drug", "attributes": {"status": "taking"}},
                {"id": "T2", "start": start + 6, "end": start + 6 + len(dose), "label": "dose"},
            ]
            annotations = {"spans": spans, "relations": [{"head": "T1", "tail": "T2", "label": "has_dose"}]}
            file.write(msgspec.json.encode(line | annotations if index % 100 else line) + b"\n")


def measure_requests(server: Server) -> Iterator[tuple[str, float, int]]:
    def get_cpu_seconds() -> float:
        return sum(sum(process.cpu_times()[:4]) for process in server.processes())

    def measure_request(title: str, send: Callable[[], object], repeat_count: int = 1) -> tuple[str, float, int]:
        start = get_cpu_seconds()
        for _ in range(repeat_count):
            send()
        max_bytes = max(process.memory_info().rss for process in server.processes())
        return title, (get_cpu_seconds() - start) / repeat_count, max_bytes >> 20

    def build_sender(method: str, path: str, body: object = None) -> Callable[[], object]:
        return lambda: server.call(method, f"projects/ward/{path}", json=body)

    def export_workbook() -> None:
        server.wait_for_result(server.call("POST", "projects/ward/mentions/export/", json={"label": "drug"}).json())

    text = max((note.document.text for note in read_demo_notes()), key=len)
    annotate, preview = (
        build_sender("POST", "annotate/", {"texts": [text]}),
        build_sender("GET", "mentions/?label=drug"),
    )
    yield measure_request("Preview, first request", preview)
    yield measure_request("Preview, later", preview, 3)
    yield measure_request("Mentions as CSV", build_sender("GET", "mentions/export/?label=drug"))
    yield measure_request("All notes as CSV", build_sender("GET", "mentions/export/?label=drug&table=notes"))
    yield measure_request(f"`annotate/` of {len(text):,} characters, first request", annotate)
    yield measure_request("`annotate/`, later", annotate, WARM_REQUEST_COUNT)
    yield measure_request("`next-note/`, untrained", build_sender("GET", "next-note/"), 3)
    yield measure_request("Workbook", export_workbook)


if __name__ == "__main__":
    main()
