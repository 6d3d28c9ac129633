"""Templates are valid and predict without training, and an invalid schema file is refused."""

import msgspec
import pytest

from nlp_engine.errors import UserError
from nlp_engine.pipeline import Pipeline
from nlp_engine.schema_templates import TEMPLATES, get_template, load_schema_argument
from tests.support.recognizers import list_relations


@pytest.mark.parametrize("name", TEMPLATES)
def test_template_is_read_back_from_a_file(name, tmp_path):
    (path := tmp_path / "schema.JSON").write_bytes(b"\xef\xbb\xbf" + msgspec.json.encode(get_template(name)))
    assert load_schema_argument(str(path)) == load_schema_argument(name)


def test_medications_relates_each_field_to_its_drug():
    [note] = Pipeline(schema=get_template("medications").schema).predict(["Keflex 500 mg PO q6h for 7 days."])
    assert [(label, tail) for _, label, tail in list_relations(note)] == [
        ("has_dose", "500 mg"),
        ("has_route", "PO"),
        ("has_frequency", "q6h"),
        ("has_duration", "for 7 days"),
    ]
    assert note.spans[0].attributes == {"status": "taking"}


def test_lab_results_relates_each_value_to_its_test():
    text = "Creatinine was 1.4 mg/dL, sodium 135 and troponin negative. A 3 cm mass."
    [note] = Pipeline(schema=get_template("lab-results").schema).predict([text])
    expected = [("Creatinine", "1.4 mg/dL"), ("sodium", "135"), ("troponin", "negative")]
    assert [(head, tail) for head, _, tail in list_relations(note)] == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{", "not complete JSON"),
        (b"\xff", "not UTF-8"),
        (b"{}", "no span label"),
        (b'{"text": "a note"}', 'unknown field "text"'),
        (b'{"spans": [{"name": "A", "recognizers": {"term": ["a"]}}]}', 'unknown field "term"'),
        (b'{"spans": [{"name": "A", "recognizers": {"builtins": ["gene"]}}]}', "no built-in recognizer 'gene'"),
        (b'{"spans": [{"name": "A", "recognizers": {"patterns": ["a", "(b"]}}]}', "A, line 2 of patterns"),
        (b'{"relations": [{"name": "r", "pairs": [["A", "B"]]}]}', "not a span label"),
        (b'{"labels": [{"name": "L", "values": []}]}', "at least one value"),
        (b'{"labels": [{"name": "L", "values": ["Y"]}], "triggers": {"M": {"terms": ["a"]}}}', "triggers for 'M'"),
        pytest.param(b" " * 2_000_001, "larger than", id="too-large"),
    ],
)
def test_invalid_file_is_refused_with_its_name_and_cause(content, cause, tmp_path):
    (path := tmp_path / "study.json").write_bytes(content)
    with pytest.raises(UserError, match=f"study.json is invalid: .*{cause}"):
        load_schema_argument(str(path))
