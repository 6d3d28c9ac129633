from pathlib import Path

import pytest

from nlp_engine.io.source import open_source
from nlp_engine.lexical.readers.detection import read_vocabularies
from nlp_engine.lexical.readers.vocabulary import VocabularyReadContext

CASES = Path(__file__).parents[3] / "cases/files"


@pytest.mark.parametrize("name", ["abbr_cp1252.csv", "abbr_unicode_text.txt"])
def test_encoding_of_an_abbreviation_list_is_detected(name):
    context = VocabularyReadContext()
    with open_source(CASES / name, "", context.report) as files:
        records = [record for vocabulary in read_vocabularies(files, context) for record in vocabulary.records]
    assert [(record.form, record.value) for record in records] == [
        ("MDx", "Ménière’s disease"),
        ("GTx", "gout therapy"),
    ]
