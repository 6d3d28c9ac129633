"""Checks that each writable format round-trips the parts that it supports, for any text."""

import csv
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from nlp_engine import formats
from nlp_engine.document import ASSERTIONS, TASKS, Document, Event, Link, Relation, Span, SpanSet, merge_tasks
from nlp_engine.io.tables import read_table
from tests.support.files import count_losses

WORDS = ["pain", "e\u0301dema", "🙂", "👩\u200d💻", "<b>", "&amp;", '"', "=1+1", "3.5", "#", "\\n", "测试", "|", "O"]
SPACES = [" ", "  ", "\r\n", "\n", "\t", "\u2028", "\u00a0", "\r", ""]
LABELS = st.sampled_from(["problem", "test", "Body site", "naïve-🙂"])
NAMES = st.sampled_from(["007", "a b", "../x", "é🙂", "CON", "n:1", "Note", "note"])


@st.composite
def draw_span(draw, text, number):
    offsets = st.integers(0, len(text))
    ends = sorted(draw(st.sets(offsets, min_size=2, max_size=2) | st.sets(offsets, min_size=2, max_size=6)))
    ranges = tuple(zip(ends[::2], ends[1::2], strict=False))
    optional = {"assertion": st.sampled_from(ASSERTIONS), "how bad": st.sampled_from(["very much", True, False])}
    return Span(
        f"T{number}",
        ranges[0][0],
        ranges[-1][1],
        draw(LABELS),
        ranges if len(ranges) > 1 else (),
        draw(st.fixed_dictionaries({}, optional=optional)),
        draw(st.sampled_from([(), (Link("UMLS", "C9000003"),)])),
        draw(st.sampled_from([(), ("Two\nlines",)])),
    )


@st.composite
def draw_document(draw, name):
    pieces = draw(st.lists(st.tuples(st.sampled_from(SPACES), st.sampled_from(WORDS)), min_size=2, max_size=8))
    text = "".join(space + word for space, word in pieces) + draw(st.sampled_from(SPACES))
    drawn = [draw(draw_span(text, number)) for number in range(1, draw(st.integers(1, 5)))]
    distinct_spans = tuple({(span.start, span.end): span for span in drawn}.values())
    ids = draw(st.permutations([span.id for span in distinct_spans]))[:2]
    linked = len(ids) == 2
    return Document(
        name=name,
        text=text,
        meta=draw(st.sampled_from([{}, {"ward": "B", "text": "clash", "age": 7}])),
        spans=distinct_spans,
        relations=(Relation("R1", *ids, "causes"),) if linked else (),
        events=(Event("E1", "Dose", ids[0], (("Drug", ids[1]),)),) if linked and draw(st.booleans()) else (),
        sets=(SpanSet("S1", "OR", tuple(ids)),) if linked and draw(st.booleans()) else (),
        labels=draw(st.sampled_from([{}, {"Venous Insufficiency.textual": "Q", "severity": "mild"}])),
        done=merge_tasks((), *draw(st.sets(st.sampled_from(TASKS)))),
    )


corpora = st.lists(NAMES, min_size=1, max_size=3, unique=True).flatmap(
    lambda names: st.tuples(*map(draw_document, names))
)
PARTS = {
    "text": lambda document: document.text,
    "meta": lambda document: document.meta,
    "labels": lambda document: document.labels,
    "done": lambda document: document.done,
    "spans": lambda document: Counter((span.start, span.end, span.label) for span in document.spans),
    "fragments": lambda document: Counter(span.key for span in document.spans),
    "attributes": lambda document: {(span.start, span.end): span.attributes for span in document.spans},
    "links": lambda document: {(span.start, span.end): span.links for span in document.spans},
    "remarks": lambda document: {(span.start, span.end): span.remarks for span in document.spans},
    "relations": lambda document: [
        (get_offsets(document, relation.head), get_offsets(document, relation.tail), relation.label)
        for relation in document.relations
    ],
    "events": lambda document: [
        (
            event.label,
            get_offsets(document, event.trigger),
            [(relation, get_offsets(document, argument)) for relation, argument in event.arguments],
        )
        for event in document.events
    ],
    "sets": lambda document: [
        (span.label, [get_offsets(document, member) for member in span.members]) for span in document.sets
    ],
}
BASICS = "text meta labels done spans relations"
SUPPORTED_PARTS = {
    "label-studio": f"{BASICS} attributes remarks",
    "doccano": BASICS,
    "prodigy": f"{BASICS} attributes",
    "xmi": f"{BASICS} attributes",
    "bioc-xml": f"{BASICS} attributes fragments links events",
    "bioc-json": f"{BASICS} attributes fragments links events",
    "i2b2-2008": "text meta labels",
    "notes-csv": "text labels",
    "notes-xlsx": "text labels",
}
REPORTED_AS = {"fragments": "gaps in spans", "links": "concept links", "meta": "metadata", "labels": "document labels"}
few_examples = settings(max_examples=20)


def get_offsets(document, span_id):
    return next((span.start, span.end) for span in document.spans if span.id == span_id)


def round_trip(format, corpus, *, without=None, known=False):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "out" + formats.FORMATS[format].suffix.strip("/"))
        report = formats.write(corpus, path, format)
        if without:
            (path / without).unlink()
        texts = {document.name: document.text for document in corpus if known}
        imported = formats.read(path, known_text=texts.get)
        assert imported.format == format.removeprefix("notes-").removesuffix("-bioes")
        assert count_losses(imported.report) == {}
        return imported.documents(), report


def pair_by_name(corpus, imported):
    assert sorted(document.name for document in imported) == sorted(document.name for document in corpus)
    return zip(
        *(sorted(documents, key=lambda document: document.name) for documents in (corpus, imported)), strict=True
    )


def get_characters(document, span):
    return "".join(document.text[span.start : span.end].split())


@pytest.mark.parametrize("format", ["jsonl", "brat"])
@few_examples
@given(corpus=corpora)
def test_json_lines_and_brat_round_trip_everything(format, corpus):
    imported, report = round_trip(format, corpus)
    assert all(before == after for before, after in pair_by_name(corpus, imported))
    assert count_losses(report) == {}


@few_examples
@given(document=draw_document("n"))
def test_brat_files_alone_hold_each_spans_characters_on_one_line(document):
    (imported,), _ = round_trip("brat", [document], without="clinreview.jsonl")
    assert imported.text == document.text
    assert ["".join(span.quote(imported.text).split()) for span in imported.spans] == [
        "".join(span.quote(document.text).split()) for span in document.spans
    ]
    assert (imported.relations, imported.events, imported.sets) == (document.relations, document.events, document.sets)


@pytest.mark.parametrize("format", SUPPORTED_PARTS)
@few_examples
@given(corpus=corpora)
def test_format_round_trips_its_supported_parts_and_reports_the_rest(format, corpus):
    imported, report = round_trip(format, corpus)
    for before, after in pair_by_name(corpus, imported):
        for part, get_part in PARTS.items():
            if part in SUPPORTED_PARTS[format].split():
                assert get_part(after) == get_part(before), part
            elif get_part(after) != get_part(before) and "spans" in SUPPORTED_PARTS[format]:
                names = ["attributes", "assertions"] if part == "attributes" else [REPORTED_AS.get(part, part)]
                assert any(f"Left out: {name}" in report.losses for name in names), part


@few_examples
@given(document=draw_document("n"))
def test_pubtator_keeps_offsets_and_links(document):
    (imported,), _ = round_trip("pubtator", [document])
    assert imported.text.replace("\n", " ") == document.text.replace("\r", " ").replace("\n", " ")
    assert all(PARTS[part](imported) == PARTS[part](document) for part in ("spans", "links"))


@pytest.mark.parametrize("format", ["conll", "conll-bioes"])
@few_examples
@given(document=draw_document("n"))
def test_conll_keeps_every_character_and_counts_the_spans_that_it_drops(format, document):
    (imported,), report = round_trip(format, [document])
    assert "".join(imported.text.split()) == "".join(document.text.split())
    expected = Counter((get_characters(document, span), span.label.replace(" ", "_")) for span in document.spans)
    assert not Counter((get_characters(imported, span), span.label) for span in imported.spans) - expected
    dropped = sum(count for kind, count in count_losses(report).items() if kind.startswith("Left out: spans"))
    assert len(imported.spans) + dropped == len(document.spans)


@few_examples
@given(document=draw_document("n"))
def test_i2b2_2010_keeps_each_spans_words_and_assertion(document):
    (imported,), report = round_trip("i2b2-2010", [document])
    assert imported.text.replace(" ", "") == document.text.replace(" ", "")
    expected = Counter((get_characters(document, span), span.label, span.assertion) for span in document.spans)
    assert (
        not Counter((get_characters(imported, span), span.label, span.assertion) for span in imported.spans) - expected
    )
    assert (
        len(imported.spans) + count_losses(report).get("Left out: spans that are blank or repeat another", 0)
        == expected.total()
    )
    assert (imported.done, imported.labels, imported.meta) == (document.done, document.labels, document.meta)


@few_examples
@given(document=draw_document("1").filter(lambda document: document.spans))
def test_omop_mentions_round_trip_onto_a_known_note(document):
    (imported,), _ = round_trip("omop", [document], known=True)
    assert all(PARTS[part](imported) == PARTS[part](document) for part in ("spans", "links", "attributes"))


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@few_examples
@given(document=draw_document("=n").filter(lambda document: document.spans))
def test_the_mention_table_has_each_span_and_no_formula(format, document):
    with tempfile.TemporaryDirectory() as directory:
        formats.write([replace(document, meta={})], path := Path(directory, f"out.{format}"), format)
        rows = [row.cells for row in read_table(path, ["note", "text"])]
        if format == "csv":
            with path.open(newline="", encoding="utf-8-sig") as file:
                assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)
    assert Counter((row["note"], row["text"], row["label"]) for row in rows) == Counter(
        ("=n", span.quote(document.text), span.label) for span in document.spans
    )


@pytest.mark.parametrize("format", ["huggingface", "spacy"])
@few_examples
@given(document=draw_document("n"))
def test_training_data_preserves_the_text_and_counts_the_spans_that_it_omits(format, document):
    document = replace(document, done=("concepts", "labels"))
    with tempfile.TemporaryDirectory() as directory:
        report = formats.write([document], Path(directory, "out"), format)
        corpus = formats.read(Path(directory, "out"))
    (imported,) = corpus.documents()
    assert (imported.name, imported.text, count_losses(corpus.report)) == (document.name, document.text, {})
    assert imported.labels == (document.labels if format == "spacy" else {})
    expected = Counter((get_characters(document, span), span.label) for span in document.spans)
    assert not Counter((get_characters(imported, span), span.label) for span in imported.spans) - expected
    omitted_count = sum(count for kind, count in count_losses(report).items() if kind.startswith("Left out: spans"))
    assert len(imported.spans) + omitted_count == len(document.spans)
