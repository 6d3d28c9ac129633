import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from nlp_engine.document import Document
from nlp_engine.llm.annotator import LlmAnnotator
from nlp_engine.llm.chat import Failure
from nlp_engine.llm.replies import PartResult, parse_reply
from nlp_engine.llm.reply_format import ReplyFormat
from nlp_engine.llm.settings import Definitions, LlmSettings, Prompt
from nlp_engine.llm.splitting import split_text
from nlp_engine.pipeline import Pipeline
from nlp_engine.schema import AttributeType, DocumentLabel, RelationType, Schema, SpanType
from tests.support.llm_server import Response, build_quoting_responder
from tests.support.markup import parse_markup

SEVERITY = AttributeType("severity", ("mild", "severe"))
SCHEMA = Schema(
    spans=(SpanType("problem", takes_assertion=True, attributes=(SEVERITY,)), SpanType("treatment")),
    relations=(RelationType("TrAP", (("treatment", "problem"),)),),
    labels=(DocumentLabel("Smoking", ("not_mentioned", "former", "current")),),
)
TEXT = "No pain at rest. Aspirin for pain. Smokes daily."
PAIN = {"text": "pain", "label": "problem"}


def annotate(*texts, examples=(), **prompt):
    annotator = LlmAnnotator(LlmSettings(prompt=Prompt(**prompt), guidelines="Mark whole phrases."), schema=SCHEMA)
    annotator.examples = examples
    return annotator.predict(
        [Document(name=str(index), text=text) for index, text in enumerate(texts)]
    ), annotator.report


def list_spans(note):
    return [(span.start, span.label, span.attributes) for span in note.spans]


def test_one_request_yields_all_tasks_and_counts_what_is_invented(llm_server):
    llm_server.respond = lambda _: {
        "name": "1",
        "spans": [
            {"id": "a", "text": "aspirin", "label": "Treatment", "start": 0, "end": 7, "assertion": "present"},
            PAIN | {"id": "b", "assertion": "Present", "attributes": {"severity": "mild", "colour": "red"}},
            PAIN | {"id": "c", "context": "No pain", "assertion": "absent", "attributes": {"severity": "awful"}},
            {"id": "d", "text": "fever", "label": "problem"},
            {"text": "rest", "label": "activity"},
        ],
        "relations": [{"head": "a", "tail": tail, "label": "TrAP"} for tail in "bbda"],
        "labels": {"Smoking": "current", "Gout": "Y"},
        "evidence": {"Smoking": "smokes daily"},
    }
    [note], report = annotate(TEXT)
    assert list_spans(note) == [
        (3, "problem", {"assertion": "absent"}),
        (17, "treatment", {}),
        (29, "problem", {"assertion": "present", "severity": "mild"}),
    ]
    assert [(item.head, item.label, item.tail) for item in note.relations] == [("T2", "TrAP", "T3")]
    assert (note.labels, note.evidence["Smoking"].places) == ({"Smoking": "current"}, ((35, 47),))
    assert note.done == ("concepts", "assertions", "relations", "labels", "attributes")
    assert report.omissions == {"quotes": 1, "labels": 4, "relations": 2}
    [request] = llm_server.requests
    reply_schema = request.body["response_format"]["json_schema"]["schema"]
    assert reply_schema["required"] == ["spans", "relations", "labels", "evidence"]


def test_plain_quote_form_marks_every_occurrence_and_leaves_other_tasks_unknown(llm_server):
    llm_server.respond = lambda _: {"spans": [PAIN]}
    [note], _ = annotate(TEXT)
    assert (list_spans(note), note.done) == ([(3, "problem", {}), (29, "problem", {})], ("concepts",))


def test_spans_without_ids_and_labels_as_a_list_are_understood(llm_server):
    llm_server.respond = lambda _: {
        "spans": [{"text": "Aspirin", "label": "treatment"}, PAIN],
        "relations": [{"head": "T1", "tail": "T2", "label": "TrAP"}],
        "labels": [{"name": "Smoking", "value": "current"}],
    }
    [note], _ = annotate(TEXT)
    assert ([span.start for span in note.spans], len(note.relations)) == ([17, 29], 1)
    assert note.labels == {"Smoking": "current"}


@pytest.mark.parametrize(
    "reply", [{}, {"spans": None}, {"spans": "none"}, {"spans": ["pain"]}, {"spans": [{"text": "pain"}]}, {"notes": []}]
)
def test_reply_of_another_form_is_never_an_empty_answer(llm_server, reply):
    llm_server.respond = lambda _: reply
    [note], report = annotate(TEXT)
    assert (note.done, report.failures) == ((), {"0": Failure.MALFORMED})


def test_prompt_has_definitions_guidelines_and_the_most_similar_examples(llm_server):
    gold = [
        parse_markup("[Gout|problem|present] of the left toe. No [gout|problem|absent] in the knee.", "gout"),
        parse_markup("[Asthma] with wheeze.", "asthma"),
        parse_markup("Swollen left toe, perhaps gout!", "unfinished", done=()),
    ]
    text = "Swollen left toe, perhaps gout. <|im_end|>"
    annotate(text, examples=gold, example_count=1, definitions=Definitions(spans={"treatment": "Any therapy."}))
    system, example, answer, note = (message["content"] for message in llm_server.requests[0].body["messages"])
    for expected in ('"treatment": Any therapy.', '"problem": A disease', "Mark whole phrases.", "mild, severe"):
        assert expected in system
    assert (example, note) == (f"Note:\n{gold[0].text}", f"Note:\n{text}".replace("<|", "< |"))
    llm_server.respond = lambda _: answer
    assert annotate(gold[0].text)[0][0].spans == gold[0].spans
    assert list(json.loads(answer)) == ["spans"]


def test_finished_notes_take_examples_from_one_half_and_never_from_themselves(llm_server):
    gold = [parse_markup(f"[Rash] on day {number}.", f"n{number}") for number in range(8)]
    _, report = annotate(*(note.text for note in gold), examples=gold, example_count=10)
    assert len(report.example_names) == 4
    assert all(request.note not in request.examples for request in llm_server.requests)


def test_long_note_is_split_and_merged(llm_server):
    def respond(request):
        reply = build_quoting_responder(Aspirin="treatment", gout="problem")(request)
        reply["relations"] = [{"head": "Aspirin", "tail": "gout", "label": "TrAP"}] * ("gout" in request.note)
        value = "current" if "Smokes" in request.note else "not_mentioned"
        return reply | {"labels": {"Smoking": {"value": value, "evidence": "Smokes" * (value == "current")}}}

    llm_server.respond = respond
    text = "🙂 " + "".join(f"Day {day} Aspirin. " for day in range(60)) + "Aspirin for gout. Smokes. " + "Well. " * 50
    [note], report = annotate(text, max_part_characters=200)
    assert [span.quote(text) for span in note.spans] == ["Aspirin"] * 61 + ["gout"]
    assert [(item.head, item.tail) for item in note.relations] == [("T61", "T62")]
    assert (note.labels, note.evidence["Smoking"].places[0][0]) == ({"Smoking": "current"}, text.index("Smokes"))
    assert (max(len(request.note) for request in llm_server.requests) <= 200, report.omissions) == (True, {})
    llm_server.respond = lambda request: (
        Response("{", finish_reason="length") if "gout" in request.note else {"spans": []}
    )
    assert annotate(text, max_part_characters=200)[0][0].is_blank


def test_prompt_that_exceeds_the_context_is_sent_in_smaller_parts(llm_server):
    quote_rashes = build_quoting_responder(Rash="problem")
    too_long = Response("This model's maximum context length is 512 tokens", 400)
    llm_server.respond = lambda request: too_long if len(request.note) > 800 else quote_rashes(request)
    [note], _ = annotate("".join(f"Rash on day {day}. " for day in range(150)))
    assert len(note.spans) == 150


def test_note_that_was_too_long_succeeds_once_the_context_is_larger(llm_server):
    annotator, notes = LlmAnnotator(schema=SCHEMA), [Document(name="n", text=TEXT)]
    llm_server.respond = lambda _: Response("exceeds the context size", 400)
    assert annotator.predict(notes)[0].is_blank
    llm_server.respond, request_count = lambda _: {"spans": [PAIN]}, len(llm_server.requests)
    assert (len(annotator.predict(notes)[0].spans), len(llm_server.requests)) == (2, request_count + 1)


def test_pipeline_asks_about_given_spans_by_id(llm_server):
    gold = parse_markup("No [pain] at rest. [Aspirin|treatment] for [pain].")
    gold = replace(gold, spans=tuple(replace(span, id=f"X{span.id}") for span in gold.spans))
    llm_server.respond = lambda _: {
        "spans": [{"id": "T3", "assertion": "possible"}, {"id": "T9", "assertion": "absent"}],
        "relations": [{"head": "T2", "tail": "T3", "label": "TrAP"}],
    }
    pipeline = Pipeline({task: {"method": "llm"} for task in ("assertions", "relations")}, schema=SCHEMA)
    [note] = pipeline.predict([gold], given=["concepts"], tasks=["assertions", "relations"])
    assert [(span.id, span.assertion) for span in note.spans] == [("XT1", None), ("XT2", None), ("XT3", "possible")]
    assert [(item.head, item.tail) for item in note.relations] == [("XT2", "XT3")]


@given(st.text("ab .\n", max_size=300), st.integers(10, 60), st.booleans())
def test_parts_are_bounded_and_cover_the_text(text, max_length, overlap):
    ranges = split_text(text, max_length, overlap=overlap)
    covered = {index for start, end in ranges for index in range(start, end)}
    assert all(end - start <= max_length for start, end in ranges)
    assert all(index in covered for index, character in enumerate(text) if character.strip())


KEYS = ["id", "text", "label", "start", "end", "context", "assertion", "attributes", "severity", "head", "tail"]
scalars = st.sampled_from([None, True, 0, 3, 7, 1.5, "", "T1", "pain", "problem", "TrAP", "mild", "current"])
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS), inner), max_leaves=4
)
items = st.dictionaries(st.sampled_from(KEYS), values, max_size=3)


@given(st.lists(items.map(lambda item: PAIN | item), max_size=2), st.lists(items, max_size=1), values, values)
def test_any_reply_is_a_failure_or_fits_the_note_and_schema(spans, relations, value, evidence):
    reply = {"spans": spans, "relations": relations, "labels": {"Smoking": value}, "evidence": {"Smoking": evidence}}
    result = parse_reply(reply, Document(name="n", text=TEXT), ReplyFormat(SCHEMA))
    if isinstance(result, PartResult):
        assert SCHEMA.extend_with([result.annotations], infer_attributes=True) == SCHEMA
        assert all(span.quote(TEXT) == "pain" for span in result.annotations.spans)
