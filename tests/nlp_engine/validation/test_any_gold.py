from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from nlp_engine.document import ASSERTION, TASKS, Document, Relation, Span
from nlp_engine.editing.edits import apply_edits
from nlp_engine.schema import Schema
from nlp_engine.validation.steps import validate
from nlp_engine.validation.study import Study
from tests.support.markup import parse_markup

PIECES = ["the ", "chest pain", " and ", "fever", " (CP)", ". ", "No ", "aspirin ", "\n", "🙂", "CP", ", "]


@st.composite
def generate_note_fields(draw):
    """Spans that nest, repeat, cut words and touch the ends of the text, with relations among them."""
    pieces = draw(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12))
    text = "".join(pieces)
    boundaries = [len("".join(pieces[:count])) for count in range(len(pieces) + 1)]
    offsets = st.sampled_from(boundaries) | st.sampled_from(boundaries) | st.integers(0, len(text))
    spans = []
    for number in range(draw(st.integers(0, 5))):
        start, end = sorted(draw(st.lists(offsets, min_size=2, max_size=2, unique=True)))
        attributes = draw(st.sampled_from([{}, {ASSERTION: "present"}, {ASSERTION: "absent"}]))
        spans.append(Span(f"T{number + 1}", start, end, draw(st.sampled_from("ab")), attributes=attributes))
    pairs = draw(st.lists(st.permutations(spans), max_size=3)) if spans[1:] else []
    relations = [Relation(f"R{n}", a.id, b.id, draw(st.sampled_from("xy"))) for n, (a, b, *_) in enumerate(pairs)]
    labels = draw(st.sampled_from([{}, {"Fever": "Y"}, {"Fever": "N"}]))
    return {"text": text, "spans": tuple(spans), "relations": tuple(relations), "labels": labels, "done": TASKS}


REFERENCE_NOTES = [parse_markup(f"Day {index}: gave [heparin|a] today.", f"reference{index}") for index in range(12)]
MISSED_MENTION = parse_markup("Day 99: gave heparin today.", "missed")


@settings(max_examples=15, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(st.lists(generate_note_fields(), min_size=1, max_size=10))
def test_a_missed_mention_is_found_among_any_gold_and_every_fix_applies(fields):
    generated = [Document(name=f"n{number}", **note_fields) for number, note_fields in enumerate(fields)]
    gold = {note.name: note for note in (*generated, *REFERENCE_NOTES, MISSED_MENTION)}
    findings = validate(Study(list(gold.values()), Schema()), quick=True)
    assert ("missed", "Label “heparin” as a") in [(finding.note, finding.action) for finding in findings]
    for note in generated:
        if len({span.key for span in note.spans}) < len(note.spans):
            assert (note.name, "duplicate") in [(finding.note, finding.kind) for finding in findings]
    for finding in findings:
        note = gold[finding.note]
        for fix in (finding, *finding.alternatives):
            assert 0 < fix.score <= 1 and apply_edits(note, fix.edits) != note
        assert all(0 <= place.start <= place.end <= len(gold[place.note].text) for place in finding.places)
