import pytest

from nlp_engine import formats
from nlp_engine.errors import UserError
from tests.support.files import write_files
from tests.support.format_samples import read_note
from tests.support.markup import parse_markup


@pytest.mark.parametrize(
    "content",
    [
        "Doc ID;Note Text;Begin;End;Entity Type;Assertion\r\nn;No gout.;3;7;problem;absent\r\n",
        "Mentions\n\nid,text,mention,start_char,end_char,type,assertion\nn,No gout.,gout,3.0,7.0,problem,absent\n",
        "note_id,text,start,end,label,assertion\nn,gout,3,7,problem,absent\n",
        "note_id,start,end,label,assertion\nn,3,7,problem,absent\n",
    ],
)
def test_mentions_are_read_with_or_without_the_notes_text(tmp_path, content):
    corpus = formats.read(write_files(tmp_path, {"m.csv": content}), known_text={"n": "No gout."}.get)
    assert corpus.documents() == [parse_markup("No [gout|problem|absent].", "n")]


@pytest.mark.parametrize("format_name", ["csv", "xlsx"])
def test_exported_mentions_return_to_their_notes_or_say_that_the_text_is_missing(tmp_path, format_name):
    notes = [
        parse_markup("[ASA|treatment] for [pain|problem|present]", "a", relations=[("T1", "treats it", "T2")]),
        parse_markup("Has [gout].", "b", done=()),
    ]
    formats.write(notes, path := tmp_path / f"m.{format_name}", format_name)
    assert formats.read(path, known_text={note.name: note.text for note in notes}.get).documents() == notes
    with pytest.raises(UserError, match="this table of mentions lacks the notes' text"):
        formats.read(path)


def test_start_and_end_dates_do_not_make_a_table_of_mentions(tmp_path):
    note = read_note(tmp_path, {"n.csv": "id,text,start,end,type\nn,Has gout.,2031-01-02,2031-01-05,letter\n"})
    assert (note.spans, note.meta["type"]) == ((), "letter")
