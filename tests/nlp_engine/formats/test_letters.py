import pytest

from nlp_engine.errors import UserError
from nlp_engine.io import limits
from tests.support.files import count_losses, read_files
from tests.support.format_samples import build_docx, build_pdf, read_note


def test_directory_of_mixed_letters_gives_one_note_each(tmp_path):
    files = {
        "a.docx": build_docx("Dear Dr Oak,", "37°C"),
        "b.pdf": build_pdf("Page one", "Page two"),
        "c.rtf": r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}Dear Dr Oak,\par 37\'b0C}",
        "d.html": "<html><title>T</title><style>p {}</style><p>Dear Dr <b>O</b>ak,<br>37&deg;C</p></html>",
        "d.txt": "Plain",
        "e.txt": r"{\rtf1 Rich}",
    }
    corpus = read_files(tmp_path, files)
    letter = "Dear Dr Oak,\n37°C"
    expected = {"a": letter, "b": "Page one\n\nPage two", "c": letter, "d.html": letter, "d": "Plain", "e": "Rich"}
    assert ({note.name: note.text for note in corpus.documents()}, count_losses(corpus.report)) == (expected, {})


def test_docx_includes_headers_tables_and_tracked_insertions(tmp_path):
    def edit_document(document):
        document.sections[0].header.paragraphs[0].text = "Clinic"
        paragraph = document.paragraphs[0]
        insertion = paragraph._p.makeelement(paragraph._p.tag.removesuffix("p") + "ins")
        insertion.append(paragraph.add_run(" gout")._r)
        paragraph._p.append(insertion)
        for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["Urate", "high"], strict=True):
            cell.text = text

    assert (
        read_note(tmp_path, {"a.docx": build_docx("Has", edit=edit_document)}).text == "Clinic\nHas gout\nUrate\thigh"
    )


def test_scanned_pdf_is_refused_and_a_scanned_page_is_a_loss(tmp_path):
    with pytest.raises(UserError, match="no text layer, so it is probably a scan"):
        read_files(tmp_path, {"a.pdf": build_pdf(None)})
    assert count_losses(read_files(tmp_path, {"a.pdf": build_pdf("Text", None)}).report) == {
        "Scanned pages not read": 1
    }


@pytest.mark.parametrize("name", ["a.docx", "a.pdf", "a.rtf"])
def test_damaged_letter_raises_a_clear_error(tmp_path, name):
    with pytest.raises(UserError, match="it is not a valid"):
        read_files(tmp_path, {name: "Not a letter"})


def test_docx_past_the_expansion_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 100_000)
    with pytest.raises(UserError, match="expands to more than the limit"):
        read_files(tmp_path, {"a.docx": build_docx("x" * 200_000)})
