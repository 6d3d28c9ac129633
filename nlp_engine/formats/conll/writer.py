"""Writes one token per line, with its BIO or BIOES tag."""

from collections.abc import Iterator

from nlp_engine.document import Document
from nlp_engine.formats.core.tokenization import BIO, BIOES, tag_tokens
from nlp_engine.formats.core.write_context import WriteContext


def write(context: WriteContext) -> None:
    with context.open_text_file() as file:
        for document in context.iter_documents("spans"):
            file.writelines(f"{line}\n" for line in _iter_lines(context, document))


def _iter_lines(context: WriteContext, document: Document) -> Iterator[str]:
    tokens, tags = tag_tokens(context, document, BIOES if context.format.endswith("bioes") else BIO)
    context.report_omitted("spaces in labels", document, sum(tag[0] in "BS" and " " in tag for tag in tags))
    yield f"# doc_id = {' '.join(document.name.split())}"
    for index, (start, end, tag) in enumerate(zip(tokens.starts, tokens.ends, tags, strict=True)):
        if index and start in tokens.sentence_starts:
            yield ""
        yield f"{document.text[start:end]}\t{'_'.join(tag.split())}"
    yield ""
