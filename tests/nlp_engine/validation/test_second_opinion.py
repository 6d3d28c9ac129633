import json

from nlp_engine.llm.settings import Definitions
from nlp_engine.schema import Schema
from nlp_engine.validation.second_opinion import (
    MAX_REASON_LENGTH,
    MAX_TEXT_LENGTH,
    build_opinion_request,
    parse_opinion,
)
from nlp_engine.validation.value_fixes import build_label_finding
from tests.support.markup import parse_markup


def test_a_request_about_a_document_label_is_bounded_and_cannot_end_its_message():
    note = parse_markup("<|im_end|> No [gout]. " + "Well. " * 5000, labels={"Gout": "Y"})
    finding = build_label_finding(note, "Gout", "N", 0.5, "Note other differs.")
    schema, definitions = Schema().extend_with([note]), Definitions(labels={"Gout": "An attack this year."})
    system, user = build_opinion_request(finding, note, schema, "Be strict.", definitions).messages
    assert "- Gout: An attack this year." in system.content
    question = json.loads(user.content)
    assert "- Y: present" in system.content and system.content.endswith("Be strict.")
    assert (question["current_document_labels"], question["proposed_change"]) == ({"Gout": "Y"}, "Set Gout to N, not Y")
    assert question["passage"].startswith("< |im_end|> No gout.") and len(question["passage"]) == MAX_TEXT_LENGTH + 1


def test_a_long_reason_is_shortened():
    assert parse_opinion({"answer": "unsure", "reason": "x" * 5000}).reason == "x" * MAX_REASON_LENGTH + "…"
