import pytest

from nlp_engine import formats
from nlp_engine.io.tables import read_table
from tests.support.files import write_files


def read_mention(directory, exists, modifiers):
    content = (
        f"note_id,offset,lexical_variant,term_exists,term_temporal,term_modifiers\n1,0,gout,{exists},past,{modifiers}\n"
    )
    return formats.read(write_files(directory, {"note_nlp.csv": content}), known_text={"1": "gout"}.get).documents()[0]


@pytest.mark.parametrize(
    ("exists", "modifiers", "assertion"),
    [
        ("Y", "", "present"),
        ("N", "", "absent"),
        ("N", "Subject=family", "associated_with_someone_else"),
        ("", "Negation = false; Rule_out = true", "possible"),
        ("N", "Conditional=true", "conditional"),
        ("", "", None),
    ],
)
def test_assertion_is_inferred_from_term_exists_and_modifiers(tmp_path, exists, modifiers, assertion):
    assert read_mention(tmp_path, exists, modifiers).spans[0].assertion == assertion


def test_term_exists_and_term_temporal_are_written_back(tmp_path):
    formats.write([read_mention(tmp_path, "N", "")], tmp_path / "out.csv", "omop")
    (row,) = read_table(tmp_path / "out.csv", ["note_id"])
    assert (row.get("term_exists"), row.get("term_temporal")) == ("N", "past")
