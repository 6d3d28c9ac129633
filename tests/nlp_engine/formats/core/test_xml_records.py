import pytest

from nlp_engine import formats
from tests.support.files import read_files, write_files


@pytest.mark.parametrize(
    ("name", "format", "body"),
    [
        ("c.xml", "bioc-xml", "<collection><document><id>&e;</id></document></collection>"),
        ("c.xml", "i2b2-2008", '<root><doc id="1"><text>&e;</text></doc></root>'),
        ("c.txt.knowtator.xml", "ehost", "<annotations>&e;</annotations>"),
        ("TypeSystem.xml", "xmi", "<typeSystemDescription>&e;</typeSystemDescription>"),
    ],
)
def test_xml_entities_are_refused(tmp_path, name, format, body):
    entity = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{write_files(tmp_path, {"private": "hush"}).as_uri()}">]>'
    files = {name: entity + body, "c.txt": "x", "c.xmi": "<a/>"}
    report = formats.read(write_files(tmp_path / "in", files), format, limit=10).report
    assert "declares XML entities" in str(report)
    assert report.counts["notes"] == 0


def test_records_before_a_syntax_error_are_read_and_the_error_is_reported(tmp_path):
    corpus = read_files(tmp_path, {"c.xml": '<root><doc id="1"><text>a</text></doc>\n<doc id="2"><text>b & c'})
    assert [note.name for note in corpus.documents()] == ["1"]
    assert "c.xml line 2: it is not well-formed" in str(corpus.report)
