import pytest

from nlp_engine import formats
from nlp_engine.errors import UserError
from nlp_engine.schema import Schema
from tests.support.files import write_files
from tests.support.markup import parse_markup


def test_failed_export_preserves_the_previous_file(tmp_path):
    def iter_notes():
        yield parse_markup("x")
        raise UserError("Stopped")

    path = write_files(tmp_path, {"out.jsonl": "earlier"})
    with pytest.raises(UserError, match="Stopped"):
        formats.write(iter_notes(), path, "jsonl", schema=Schema())
    assert (path.read_text(), sorted(item.name for item in tmp_path.iterdir())) == ("earlier", ["out.jsonl"])
    with pytest.raises(UserError, match="in the way"):
        formats.write([parse_markup("x")], tmp_path, "brat")
