import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlp_engine.errors import UserError
from nlp_engine.io.files import File
from tests.support.files import read_files


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("ascii_row_count", [0, 300])
def test_the_encoding_is_detected_even_after_many_ascii_rows(tmp_path, encoding, ascii_row_count):
    content = "text\n" + f"{'x' * 1000}\n" * ascii_row_count + "Ménière’s 37°C\n"
    assert read_files(tmp_path, {"n.csv": content.encode(encoding)}).documents()[-1].text == "Ménière’s 37°C"


def test_an_explicit_encoding_overrides_detection(tmp_path):
    files = {"n.csv": "id,text\n1,x\n2,Łódź\n".encode("cp1250")}
    with pytest.raises(UserError, match=r"n\.csv line 3: this is not UTF-8"):
        read_files(tmp_path, files, encoding="utf-8")
    assert read_files(tmp_path, files, encoding="cp1250").documents()[1].text == "Łódź"


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("a\r\n", max_size=12), st.sampled_from(["", "\n"]), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_iter_lines_splits_mixed_line_ends_like_a_text_stream(content, newline, encoding):
    file = File.from_bytes("notes.txt", content.encode(encoding))
    assert list(file.iter_lines(newline)) == list(io.StringIO(content, newline=newline))
