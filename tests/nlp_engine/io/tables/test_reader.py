import pytest

from nlp_engine.errors import UserError
from nlp_engine.io.tables import File, read_table
from tests.support.files import read_files


def read_rows(content):
    table = read_table(File.from_bytes("t.csv", content.encode()), ["word", "fix"])
    return [(row.get(table.require_column("word")), row.get(table.require_column("fix"))) for row in table]


@pytest.mark.parametrize(
    "content",
    [
        'word,fix\nfevr,"a, b"\n',
        '\ufeff"WORD";" Fix "\r\nfevr;a, b\r\n;\r\n',
        "fix\tword\ra, b\tfevr",
        'word, fix\nfevr, "a, b"\n',
        'Word list, 2031\n\nword,fix,\n \nfevr,"a, b",\n',
        "sep=;\nword;fix\nfevr;a, b\n",
    ],
)
def test_separators_titles_and_line_ends_do_not_change_the_rows(content):
    assert read_rows(content) == [("fevr", "a, b")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,fix\na,b,c\n", "line 2: the row has 3 cells"),
        ('word,fix\na,"b\nc,d\n', "line 2: a quotation mark is not closed"),
        ("word,fix,word\n", "two columns are named"),
        ("", "it is empty"),
    ],
)
def test_malformed_table_error_names_the_line_and_cause(content, message):
    with pytest.raises(UserError, match=message):
        read_rows(content)


def test_cell_at_excels_length_limit_is_reported(tmp_path):
    report = read_files(tmp_path, {"n.csv": f"id,text\n1,{'x' * 32_767}\n2,{'x' * 32_768}\n"}).report
    (location,) = report.remarks["Cells that Excel probably cut short"].places
    assert location.startswith("n.csv line 2")
