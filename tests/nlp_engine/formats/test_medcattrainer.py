import json

from tests.support.files import read_files
from tests.support.format_samples import get_quotes_by_layer


def test_unchecked_suggestions_are_not_gold(tmp_path):
    spans = [
        {"start": index, "end": index + 1, "cui": "C0000001", "user": "kim", "validated": not index} for index in (0, 1)
    ]
    export = {"projects": [{"documents": [{"name": "n", "text": "ab", "annotations": spans}]}]}
    assert get_quotes_by_layer(read_files(tmp_path, {"m.json": json.dumps(export)})) == {
        "gold": ["a"],
        "model-medcat": ["b"],
    }
