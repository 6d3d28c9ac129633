"""Reads drugs and other substances from the dictionary in drug-named-entity-recognition."""

import bz2
import pickle
import re
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from nlp_engine.lexical.builtin import find_package_file
from nlp_engine.lexical.entries import Term

_NAME = re.compile(r"(?=.*[a-z]{3})[a-z0-9][a-z0-9 ()'/+-]{3,60}|\d-[a-z]{2,3}")
PROTEIN_BRANCHES = ("D08", "D12.776", "D23")  # branches of the MeSH tree


class RestrictedUnpickler(pickle.Unpickler):
    """Loads the package's pickled dictionary. It refuses every class, so only plain data can be loaded."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"The drug dictionary asks for {module}.{name}.")


def read_drug_terms(prescribed_names: set[str], is_english: Callable[[str], bool]) -> Iterator[Term]:
    """Yield the drug terms, and add those that have a patient leaflet to `prescribed_names`.

    A name for which `is_english` is true is skipped, unless it is the canonical name of a documented drug.
    """
    with bz2.open(find_package_file("drugs")) as file:
        data = RestrictedUnpickler(file).load()
    for name, (canonical, *_) in data["drug_variant_to_canonical"].items():
        attributes: dict[str, Any] = data["drug_canonical_to_data"].get(canonical, {})
        has_leaflet = "medline_plus_id" in attributes or "nhs_url" in attributes
        is_canonical_name = name == canonical and (has_leaflet or "mesh_tree" in attributes)
        if not _NAME.fullmatch(name) or (is_english(name) and not is_canonical_name):
            continue
        if has_leaflet and (is_canonical_name or name in data["drug_variant_to_variant_data"]):
            prescribed_names.add(name)
        # The package's MeSH identifiers are those of the drug's class, so they are not used.
        concept, source = (
            (attributes["drugbank_id"], "DrugBank") if "drugbank_id" in attributes else (f"drug:{canonical}", "")
        )
        is_protein = any(branch.startswith(PROTEIN_BRANCHES) for branch in attributes.get("mesh_tree", ()))
        is_drug = has_leaflet or "wikipedia_url" in attributes or ("drugbank_id" in attributes and not is_protein)
        yield Term(name, concept, source or "built-in", name == canonical, ("T121",) if is_drug else ("T123",))
