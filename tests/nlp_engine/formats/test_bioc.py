import json

from tests.support.files import list_quotes
from tests.support.format_samples import read_note


def test_byte_offsets_are_converted_across_passages(tmp_path):
    annotation = {"id": "1", "infons": {"type": "x"}, "text": "gout", "locations": [{"offset": 10, "length": 4}]}
    passages = [{"offset": 0, "text": "β é"}, {"offset": 6, "text": "5 µgout", "annotations": [annotation]}]
    note = read_note(tmp_path, {"b.json": json.dumps({"documents": [{"id": "d", "passages": passages}]})})
    assert (note.text, list_quotes(note)) == ("β é\n5 µgout", ["gout"])
