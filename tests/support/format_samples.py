"""Builds small letters, and summarizes imported notes, for the tests of formats."""

import io

from tests.support.files import count_losses, list_quotes, read_files


def get_quotes_by_layer(corpus):
    return {item.layer: list_quotes(item.document) for item in corpus}


def list_spans(document):
    """Return the quote and label of each span of `document`."""
    return [(span.quote(document.text), span.label) for span in document.spans]


def read_note(directory, files):
    """Return the only note in `files`, after asserting that its import lost nothing."""
    corpus = read_files(directory, files)
    assert count_losses(corpus.report) == {}
    (item,) = corpus
    return item.document


def build_docx(*paragraphs, edit=None):
    """Return a DOCX file with `paragraphs`, after passing its document to `edit`."""
    import docx

    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    if edit:
        edit(document)
    document.save(content := io.BytesIO())
    return content.getvalue()


def build_pdf(*page_texts):
    """Return a PDF with one page for each of `page_texts`. A page for None holds only an image."""
    import pypdf
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    writer = pypdf.PdfWriter()
    for text in page_texts:
        page = writer.add_blank_page(200, 200)
        page[NameObject("/Resources")][NameObject("/Font")] = DictionaryObject({NameObject("/F1"): font})
        content = DecodedStreamObject()
        image = b"BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI "
        content.set_data(image if text is None else f"BT /F1 12 Tf 10 100 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    writer.write(output := io.BytesIO())
    return output.getvalue()
