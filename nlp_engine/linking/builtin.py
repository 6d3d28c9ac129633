"""The built-in terminologies. Each is compiled from installed packages on first use, into the user's cache."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs
from defusedxml import ElementTree
from filelock import FileLock

from nlp_engine.lexical import Lexicon, Term
from nlp_engine.lexical.builtin import find_package_file
from nlp_engine.lexical.parts.compile import compile_part
from nlp_engine.lexical.parts.part import Part
from nlp_engine.linking import icd10cm
from nlp_engine.linking.terminology import Terminology

DRUGBANK = "DrugBank"


def _compile_icd10cm(output_directory: Path) -> Part:
    tabular_path = find_package_file("icd")
    root = ElementTree.parse(tabular_path).getroot()
    valid_codes = {code for path in tabular_path.parent.glob("code-list*.txt") for code in path.read_text().split()}
    properties = icd10cm.read_properties(root, valid_codes)
    return compile_part(icd10cm.read_terms(root), output_directory, title=icd10cm.TITLE, properties=properties)


def _compile_drugbank(output_directory: Path) -> Part:
    records = Lexicon.builtin().parts[0].iter_records()
    terms = (record for record in records if isinstance(record, Term) and record.source == DRUGBANK)
    return compile_part(terms, output_directory, title=DRUGBANK)


_COMPILERS: dict[str, Callable[[Path], Part]] = {icd10cm.TITLE: _compile_icd10cm, DRUGBANK: _compile_drugbank}
BUILTIN_TITLES = tuple(_COMPILERS)


@cache
def load_builtin_terminology(title: str) -> Terminology:
    """Open the terminology `title`, which is one of `BUILTIN_TITLES`."""
    # The built-in lexicon's name changes with the packages' data and with the part format.
    digest = hashlib.sha256(f"{title} {Lexicon.builtin().parts[0].info.name} {find_package_file('icd').name}".encode())
    for source_path in (__file__, icd10cm.__file__, icd10cm.WORDINGS_PATH):
        digest.update(Path(source_path).read_bytes())
    directory = platformdirs.user_cache_path("clinreview") / "terminologies" / digest.hexdigest()[:16]
    directory.mkdir(parents=True, exist_ok=True)
    with FileLock(directory / ".lock"):
        manifest_path = next(directory.glob("[!.]*/part.json"), None)
        part = Part(manifest_path.parent) if manifest_path else _COMPILERS[title](directory)
    return Terminology([part], is_builtin=True)
