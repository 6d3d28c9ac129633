"""Fuzz the format readers with atheris (`pip install atheris`), starting from small exports of every format.

python -m benchmarks.fuzz_formats [-max_total_time=300] [other libFuzzer options, or a crash file to run again]

Any input may be refused with a `UserError`. What is accepted must be a sound document that can be written again.
"""

import random
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["nlp_engine.formats", "nlp_engine.io"]):
    from nlp_engine import formats

    for registered_format in formats.FORMATS.values():
        registered_format.load()

from benchmarks.harness import require_shared_path
from nlp_engine.editing.builder import AnnotationBuilder
from nlp_engine.errors import UserError

SAMPLES = {
    "brat": ["brat/invented", "brat/tutorial"],
    "i2b2-2010": ["i2b2-2010"],
    "i2b2-2008": ["i2b2-2008"],
    "pubtator": ["pubtator"],
    "bioc-xml": ["bioc-xml/everything.xml"],
    "conll": ["conll/BC5CDR-example.conll"],
    "doccano": ["doccano/spans.jsonl", "doccano/invented-utf16.jsonl"],
    "label-studio": ["label-studio/invented-spans.json"],
    "medcattrainer": ["medcattrainer/medcat_trainer_export_FAKE_CONCEPTS.json"],
    "ehost": ["ehost/split"],
    "fhir": ["fhir/minimal.ndjson"],
    "omop": ["omop"],
    "xmi": ["xmi/slots"],
    "i2b2-xml": ["i2b2-2012/invented-bare-ampersand.xml"],
}
EXPORTS = ("jsonl", "brat", "prodigy", "bioc-json", "notes-csv")
CASES = Path(__file__).parents[1] / "tests/cases/files"
VALUE = re.compile(rb'"[^"\n]*"(?!:)|\d+|\[[^\[\]]*\]|\{[^{}]*\}|(?<=>)[^<\n]+|\b[TRE]\d+')
ODD_VALUES = (
    rb'null true [] {} [[]] [null] -1 0 1.5 1e400 99999999999999999999 "" "-1" "0" "\u0000" "\ud83d" "\r"'.split()
)
Target = tuple[str, dict[str, bytes], str]  # a format, its files, and the one to replace


def read_sample_files(path: Path) -> dict[str, bytes]:
    paths = [file for file in sorted(path.rglob("*")) if file.is_file()] or [path]
    return {file.relative_to(path if path.is_dir() else path.parent).as_posix(): file.read_bytes() for file in paths}


def build_targets(scratch: Path) -> list[Target]:
    corpora = [
        (name, read_sample_files(require_shared_path(f"formats/{path}")))
        for name, paths in SAMPLES.items()
        for path in paths
    ]
    notes = [
        note
        for path in ("brat/invented", "i2b2-2008")
        for note in formats.read(require_shared_path(f"formats/{path}")).documents()
    ]
    for name in EXPORTS:
        formats.write(notes[:2], path := scratch / f"{name}{formats.FORMATS[name].suffix.strip('/')}", name)
        corpora.append((name.removeprefix("notes-"), read_sample_files(path)))
    formats.write(notes[:1], scratch / "spacy", "spacy")
    corpora.append(("jsonl", read_sample_files(scratch / "spacy")))
    for path in sorted(CASES.iterdir()):
        if not path.name.startswith("abbr_"):
            corpora.append((formats.read(path).format, read_sample_files(path)))
    return [(name, files, file) for name, files in corpora for file in files]


def check_input(data: bytes, targets: list[Target], scratch: Path) -> None:
    """Read `data` as one file of a sample. Its first byte selects the file, and its length the format to write."""
    if not data:
        return
    name, files, replaced = targets[data[0] % len(targets)]
    directory = scratch / f"target-{data[0] % len(targets)}"
    for file in [replaced] if directory.exists() else files:
        (directory / file).parent.mkdir(parents=True, exist_ok=True)
        (directory / file).write_bytes(data[1:] if file == replaced else files[file])
    try:
        corpus = formats.read(directory, name if len(data) % 4 else None)
    except UserError:
        return
    documents = [item.document for item in corpus]
    for document in documents:
        ids = [item.id for part in ("spans", "relations", "events", "sets") for item in getattr(document, part)]
        assert len(ids) == len(set(ids))
        assert not any(AnnotationBuilder(document).find_dangling_references())
        assert all(0 <= start < end <= len(document.text) for span in document.spans for start, end in span.ranges)
    output_formats = [format_name for format_name in formats.WRITABLE if "xlsx" not in format_name]
    with tempfile.TemporaryDirectory(dir=scratch) as out, suppress(UserError):  # training data needs a done note
        formats.write(
            documents, Path(out, "out"), output_formats[len(data) % len(output_formats)], schema=corpus.schema
        )


def mutate_input(data: bytes, max_size: int, seed: int) -> bytes:
    """Mutate `data`. Random bytes seldom leave JSON or XML valid, so half of the mutations replace one value."""
    generator, values = random.Random(seed), list(VALUE.finditer(data, 1))
    if not values or generator.random() < 0.5:
        return atheris.Mutate(data, max_size)
    old = generator.choice(values)
    new = generator.choice([*ODD_VALUES, *(generator.choice(values)[0] for _ in range(8))])
    return (data[: old.start()] + new + data[old.end() :])[:max_size]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        targets = build_targets(scratch := Path(directory))
        (seeds := scratch / "seeds").mkdir()
        for number, (_, files, file) in enumerate(targets):
            (seeds / str(number)).write_bytes(bytes([number]) + files[file])
        inputs = [] if any(not word.startswith("-") for word in sys.argv[1:]) else [str(seeds)]
        options = ["-max_len=8000", "-timeout=20", "-max_total_time=300", *sys.argv[1:], *inputs]
        atheris.Setup(
            [sys.argv[0], *options], lambda data: check_input(data, targets, scratch), custom_mutator=mutate_input
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
