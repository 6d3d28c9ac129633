import datetime

import openpyxl
import pytest

from nlp_engine import formats
from nlp_engine.errors import UserError
from tests.support.files import count_losses, read_files
from tests.support.format_samples import list_spans, read_note


def test_csv_preserves_names_quotes_and_line_breaks(tmp_path):
    (note,) = read_files(tmp_path, {"n.csv": '\ufefftext,id\r\n"Says ""dizzy"",\nworse at night",007\r\n'}).documents()
    assert (note.name, note.text) == ("007", 'Says "dizzy",\nworse at night')


def test_missing_text_column_error_lists_the_columns(tmp_path):
    with pytest.raises(UserError, match=r'no "text" column\. The columns found are "id", "story"'):
        read_files(tmp_path, {"n.csv": "id,story\n1,Has gout.\n"})
    columns = formats.Columns(name="id", text="story")
    assert (
        read_files(tmp_path, {"n.csv": "id,story\n1, Has gout.\n"}, columns=columns).documents()[0].text == " Has gout."
    )


def test_label_columns_are_detected_and_a_blank_is_unknown(tmp_path):
    content = "id,text,Gout,CHF,ward\n1,a,yes,1,B\n2,b,,0,C\n3,c,n,,B\n4,d,mabye,0,\n5,e,N,,\n"
    corpus = read_files(tmp_path, {"n.csv": content})
    notes = corpus.documents()
    assert [note.labels for note in notes[:3]] == [{"Gout": "Y", "CHF": "Y"}, {"CHF": "N"}, {"Gout": "N"}]
    assert (notes[0].meta, count_losses(corpus.report)) == ({"ward": "B"}, {"Labels not read": 1})


def test_unnamed_rows_get_distinct_names_from_their_text(tmp_path):
    names = [note.name for note in read_files(tmp_path, {"n.csv": "text\nsame\nother\nsame\n"}).documents()]
    assert len(set(names)) == 3
    assert read_files(tmp_path, {"m.csv": "text\nother\n"}).documents()[0].name == names[1]


def test_workbook_cells_are_read_as_displayed(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Notes")
    for row in (
        ["Export"],
        [],
        ["ID", "Text", "Seen", "Gout"],
        [7, "a_x000D_\nb", datetime.datetime(2031, 3, 4), True],
    ):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "n.xlsx")
    (note,) = formats.read(tmp_path / "n.xlsx").documents()
    assert (note.name, note.text, note.meta, note.labels) == ("007", "a\r\nb", {"Seen": "2031-03-04"}, {"Gout": "Y"})


def test_column_with_one_code_is_a_label_beside_other_coded_columns(tmp_path):
    note = read_files(tmp_path, {"n.csv": "text,Edema,No Finding\na,0.0,1.0\nb,-1.0,\n"}).documents()[0]
    assert note.labels == {"Edema": "N", "No Finding": "Y"}


@pytest.mark.parametrize("cell", ["[(4, 8, 'problem')]", '[{""start"": 4, ""end"": 8, ""type"": ""problem""}]'])
def test_column_of_span_lists_is_read_as_spans(tmp_path, cell):
    note = read_note(tmp_path, {"n.csv": f'text,entities\nHas gout.,"{cell}"\n'})
    assert (list_spans(note), note.done, note.meta) == ([("gout", "problem")], ("concepts",), {})


def test_tab_delimited_text_may_have_a_title_and_quoted_line_ends(tmp_path):
    note = read_note(tmp_path, {"n.txt": 'Export\r\n\r\nNote ID\tTEXT\r\n7\t"Has\ngout."\r\n'})
    assert (note.name, note.text) == ("7", "Has\ngout.")


def test_coded_column_takes_decimal_commas_and_reports_a_bad_cell(tmp_path):
    corpus = read_files(tmp_path, {"n.csv": "text;Edema;visits\na;1,0;0\nb;-1,0;1\nc;0,0;1\nd;#REF!;2\n"})
    assert [note.labels for note in corpus.documents()] == [{"Edema": "Y"}, {"Edema": "Q"}, {"Edema": "N"}, {}]
    assert count_losses(corpus.report) == {"Labels not read": 1}
