"""Small invented terminologies for tests."""

from nlp_engine.io.files import File
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.parts.compile import compile_part
from nlp_engine.lexical.readers.detection import read_vocabularies
from nlp_engine.lexical.readers.vocabulary import VocabularyReadContext


def import_terminologies(files, output_directory, base_lexicon=None, context=None):
    """Return `base_lexicon` beneath the terminologies in `files`, a mapping of file names to texts."""
    sources = [File.from_bytes(name, text.encode()) for name, text in files.items()]
    parts = [
        compile_part(
            item.records, output_directory, title=item.title, licensed=item.licensed, properties=item.properties
        )
        for item in read_vocabularies(sources, context or VocabularyReadContext())
    ]
    return Lexicon([*parts, *(base_lexicon or Lexicon.builtin()).parts])
