"""Annotates notes with a real, small language model in llama.cpp's server."""

import pytest

from nlp_engine.document import Document
from nlp_engine.llm.annotator import LlmAnnotator
from nlp_engine.llm.chat import Failure
from nlp_engine.llm.settings import LlmSettings, Prompt
from nlp_engine.schema import DocumentLabel, Schema, SpanType
from tests.support.llama_server import run_llama_server
from tests.support.markup import parse_markup
from tests.support.programs import find_llama_server

pytestmark = pytest.mark.skipif(not find_llama_server(), reason="llama-server is not installed")

SCHEMA = Schema(spans=(SpanType("problem"),), labels=(DocumentLabel("Smoking", ("current", "never")),))
GOLD = [
    parse_markup("He has [asthma]. He smokes.", "a", labels={"Smoking": "current"}),
    parse_markup("She has [gout]. She never smoked.", "b", labels={"Smoking": "never"}),
]


@pytest.fixture(scope="module", autouse=True)
def llama_server():
    with run_llama_server(context_tokens=1024) as variables, pytest.MonkeyPatch.context() as monkeypatch:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield


def annotate(text, **prompt):
    annotator = LlmAnnotator(LlmSettings(prompt=Prompt(**prompt)), schema=SCHEMA)
    annotator.examples = GOLD
    return annotator.predict([Document(name="note", text=text)])[0], annotator.report.failures


def test_structured_reply_is_aligned_with_the_note():
    note, failures = annotate("He has diabetes. He smokes.", max_reply_tokens=200)
    assert (failures, note.done) == ({}, ("concepts", "labels"))
    assert any("diabetes" in span.quote(note.text) for span in note.spans)
    assert note.labels["Smoking"] in ("current", "never")


def test_cut_off_reply_leaves_the_note_not_done():
    note, failures = annotate("He has diabetes. He smokes.", max_reply_tokens=5)
    assert (failures, note.is_blank) == ({"note": Failure.CUT_OFF}, True)


def test_prompt_beyond_the_context_is_recognized():
    note, failures = annotate("He has diabetes.", instructions="Be careful. " * 500)
    assert (failures, note.is_blank) == ({"note": Failure.TOO_LONG}, True)
