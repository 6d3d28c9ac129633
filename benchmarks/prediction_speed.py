"""Measures tagging speed in CPU time, beside the textbook CRF.

python -m benchmarks.prediction_speed [--notes N]

Both taggers learn MACCROBAT's training split. No process reads a note twice, and the library's rows alternate with the
textbook CRF every 40 notes. `predict` and `annotate/` also find assertions, and `predict` includes process start-up
and storing its results. For two workers against one, see `python -m benchmarks.scale --only workers`.
"""

import argparse
import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import batched
from typing import Any, NamedTuple

from msgspec.structs import replace

from benchmarks.assertions import load_maccrobat
from benchmarks.harness import (
    Installation,
    create_installation,
    import_peer_script,
    measure_time,
    print_table,
    require_shared_path,
)
from benchmarks.serving import Server, run_server
from nlp_engine import formats
from nlp_engine.bundle import load_bundle
from nlp_engine.concepts import ConceptTagger
from nlp_engine.document import Document

BATCH_SIZE = 40
SAMPLE_INTERVAL = 10  # the rows of single notes and of small batches each read one note in this many

type Predict = Callable[[Sequence[Document]], object]


class Timing(NamedTuple):
    notes: Sequence[Document]
    seconds: float
    peer_seconds: float


def predict_with_peer(tagger: Any, notes: Sequence[Document]) -> object:
    documents = [import_peer_script("spans").Doc(note.name, note.text, []) for note in notes]
    return import_peer_script("peer_crf").predict(tagger, documents)


def predict_one_by_one(predict: Predict, notes: Sequence[Document]) -> object:
    return [predict([note]) for note in notes]


def compare_in_batches(predict: Predict, peer: Predict, notes: Sequence[Document], batch_size: int) -> Timing:
    """Time `predict` and then `peer` on each batch of `notes`, so that a change in the machine's speed affects both."""
    seconds = peer_seconds = 0.0
    for batch in batched(notes, batch_size, strict=False):
        seconds += measure_time(partial(predict, batch)).cpu
        peer_seconds += measure_time(partial(peer, batch)).cpu
    return Timing(notes, seconds, peer_seconds)


def measure_requests(site: Installation, notes: Sequence[Document], warm_up: Sequence[Document]) -> tuple[float, float]:
    """Return the CPU seconds for `notes`, one at a time: of `annotate/`, and of the same pipeline in this process."""
    with run_server(site, workers=0) as server:
        server.sign_in("train")
        zipfile.ZipFile(io.BytesIO(server.call("GET", "projects/train/pipeline/").content)).extractall(
            site.home / "zip"
        )
        bundle = load_bundle(site.home / "zip" / "model")
        annotate_notes(server, warm_up)
        bundle.predict(warm_up)
        request_seconds = library_seconds = 0.0
        for batch in batched(notes, BATCH_SIZE, strict=False):
            start_seconds = get_server_cpu_seconds(server)
            predict_one_by_one(partial(annotate_notes, server), batch)
            request_seconds += get_server_cpu_seconds(server) - start_seconds
            library_seconds += measure_time(partial(predict_one_by_one, bundle.predict, batch)).cpu
    return request_seconds, library_seconds


def annotate_notes(server: Server, notes: Sequence[Document]) -> object:
    return server.call("POST", "projects/train/annotate/", json={"texts": [note.text for note in notes]})


def get_server_cpu_seconds(server: Server) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in server.processes())


def add_gold_assertions(gold: list[Document]) -> list[Document]:
    classes = {
        (note["name"], span["start"], span["end"]): span["attributes"]
        for note in load_maccrobat("train")
        for span in note["spans"]
    }
    return [
        replace(
            note,
            spans=tuple(
                replace(span, attributes=classes.get((note.name, span.start, span.end), {})) for span in note.spans
            ),
            done=("concepts", "assertions"),
        )
        for note in gold
    ]


def measure_rows(notes: list[Document], gold: list[Document], test: list[Document]) -> Iterator[tuple[str, Timing]]:
    tagger, peer_gold = ConceptTagger().fit(gold), require_shared_path("corpora/maccrobat/train.zip")
    peer_tagger = import_peer_script("peer_crf").train(import_peer_script("spans").read_brat(peer_gold))
    peer = partial(predict_with_peer, peer_tagger)
    yield "Library, MACCROBAT's 40 test notes", compare_in_batches(tagger.predict, peer, test, BATCH_SIZE)

    single_notes, batch_notes = notes[::SAMPLE_INTERVAL], notes[1::SAMPLE_INTERVAL]
    other_notes = [note for index, note in enumerate(notes) if index % SAMPLE_INTERVAL > 1]
    single = compare_in_batches(partial(predict_one_by_one, tagger.predict), peer, single_notes, BATCH_SIZE)
    yield "Library, one note at a time", single
    small = compare_in_batches(tagger.predict, peer, batch_notes, BATCH_SIZE)
    yield f"Library, {BATCH_SIZE} notes at a time", small
    large = compare_in_batches(tagger.predict, peer, other_notes, SAMPLE_INTERVAL * BATCH_SIZE)
    yield f"Library, {SAMPLE_INTERVAL * BATCH_SIZE} notes at a time", large

    with create_installation() as site:
        for project, documents in (("train", add_gold_assertions(gold)), ("notes", notes)):
            formats.write(documents, site.home / f"{project}.jsonl", "jsonl")
            site.run("import", site.home / f"{project}.jsonl", "--project", project)
        site.run("train", "--project", "train")
        command = site.run("predict", "--project", "notes", "--model-from", "train")
        yield "`predict`", Timing(notes, command.cpu, single.peer_seconds + small.peer_seconds + large.peer_seconds)
        request_seconds, library_seconds = measure_requests(site, single_notes, test)
    yield "Library with assertions, one note at a time", single._replace(seconds=library_seconds)
    yield "`POST annotate/`, one note at a time", single._replace(seconds=request_seconds)


def build_row(name: str, timing: Timing) -> list[object]:
    word_count = sum(len(note.text.split()) for note in timing.notes)
    rates = (f"{word_count / seconds:,.0f}" for seconds in (timing.seconds, timing.peer_seconds))
    return [name, f"{word_count:,}", *rates, timing.peer_seconds / timing.seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, help="use only this many of the unlabelled notes")
    notes = formats.read(require_shared_path("corpora/notes/notes.csv.gz")).documents()[: parser.parse_args().notes]
    gold, test = (
        formats.read(require_shared_path(f"corpora/maccrobat/{split}.zip")).documents() for split in ("train", "test")
    )
    rows = [build_row(*row) for row in measure_rows(notes, gold, test)]
    print_table(["Run", "Words", "Words per CPU s", "Textbook CRF", "Ratio"], rows)


if __name__ == "__main__":
    main()
