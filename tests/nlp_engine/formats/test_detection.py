import pytest

from tests.support.files import encode_json_lines, read_files
from tests.support.format_samples import read_note


def test_metadata_with_another_tools_keys_does_not_change_the_format(tmp_path):
    line = {"name": "n", "text": "x", "meta": {"data": {"label": []}}}
    assert read_files(tmp_path, {"n.jsonl": encode_json_lines(line)}).format == "jsonl"


@pytest.mark.parametrize(
    "text",
    [
        "Report:\tChest X-ray\nDate:\t2031-01-02\n",
        "Name\tJo Example\nWard\tB\n",
        "Hepatitis B\nVitamin E\n",
        "Blood group O",
        "S\tcough\nO\tclear lungs\nA\tviral illness\nP\trest\n",
    ],
)
def test_note_that_resembles_a_table_or_tags_is_plain_text(tmp_path, text):
    assert read_note(tmp_path, {"n.txt": text}).text == text
