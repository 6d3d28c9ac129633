"""Builds the built-in vocabulary from the starter lists and the data of installed packages."""

import math
import re
from collections import Counter
from pathlib import Path

import wordfreq
from msgspec.structs import replace

from nlp_engine.lexical.builtin import find_package_file
from nlp_engine.lexical.builtin.drugs import read_drug_terms
from nlp_engine.lexical.builtin.ontologies import read_hpo_terms, read_icd_terms, read_rare_disease_terms
from nlp_engine.lexical.builtin.starter import read_starter_abbreviations, read_starter_terms, read_starter_words
from nlp_engine.lexical.entries import Entry, Term
from nlp_engine.lexical.parts.compile import compile_part
from nlp_engine.lexical.parts.part import Part
from nlp_engine.text.typography import strip_accents

MIN_FREQUENCY = 0.5  # the Zipf frequency of a word that no count covers
MIN_CLINICAL_FREQUENCY = 1.5  # of a word in the starter lists
AMERICAN_SPELLINGS = {"ae": "e", "oe": "e", "our": "or", "is": "iz", "ys": "yz", "ll": "l", "re": "er"}
_BRITISH = re.compile(
    r"[ao]e(?=..)|(?<=..)our|[iy]s(?=e[drs]?$|ing$|ation)|(?<=...)ll(?=ed$|ing$|[eo]rs?$)|(?<=[bt])re(?=s?$)"
)
_WORD = re.compile(r"[a-z]{3,}")


def build_builtin_part(parent_directory: Path) -> Part:
    """Compile the built-in vocabulary into a subdirectory of `parent_directory`."""
    zipf_frequencies = {
        word: round(math.log10(fraction) + 9, 2) for word, fraction in wordfreq.get_frequency_dict("en").items()
    }
    # wordfreq counts common misspellings too, so it never decides alone that something is a word.
    dictionary = {line.split()[0] for line in find_package_file("dictionary").read_text("utf-8-sig").splitlines()}
    dictionary.update(read_starter_words("english.txt"), _find_american_spellings(dictionary, zipf_frequencies))

    prose: list[str] = []
    prescribed_names: set[str] = set()
    packaged_terms = [*read_icd_terms(prose), *read_hpo_terms(prose), *read_rare_disease_terms()]
    # A synonym that is one everyday word, such as "cutting", mostly means something else.
    packaged_terms = [
        term for term in packaged_terms if term.preferred or not _is_common_word(term.name, zipf_frequencies)
    ]
    packaged_terms += read_drug_terms(
        prescribed_names, lambda name: name in dictionary and zipf_frequencies.get(name, 0) > 2.5
    )
    excluded_names = {name.replace("_", " ") for name in read_starter_words("not_terms.txt")}
    packaged_terms = [term for term in packaged_terms if term.name.lower() not in excluded_names]
    packaged_terms += _list_unaccented(packaged_terms)
    listed_terms, abbreviations = list(read_starter_terms()), list(read_starter_abbreviations())

    medical_counts = Counter(word for text in prose for word in set(_WORD.findall(text.lower())))
    clinical_phrases = [term.name for term in listed_terms] + [entry.value for entry in abbreviations]
    clinical_words = {*_WORD.findall(" ".join(clinical_phrases).lower()), *read_starter_words("clinical_words.txt")}
    known_words = (
        dictionary
        | clinical_words
        | {word for word, count in medical_counts.items() if count > 2 or zipf_frequencies.get(word)}
    )
    known_words.update(word for term in packaged_terms for word in _WORD.findall(term.name.lower()) if word[3:])
    frequencies = {
        word: max(zipf_frequencies.get(word, 0), MIN_CLINICAL_FREQUENCY if word in clinical_words else MIN_FREQUENCY)
        for word in known_words
    }
    terms = [*_assign_published_ids(listed_terms, packaged_terms), *packaged_terms]
    priors = _compute_priors(frequencies, terms, medical_counts, prominent=clinical_words | prescribed_names)
    records: list[Entry | Term] = [*abbreviations, *terms]
    return compile_part(
        records, parent_directory, title="built-in", frequencies=frequencies, dictionary=dictionary, priors=priors
    )


def _compute_priors(
    zipf_frequencies: dict[str, float], terms: list[Term], medical_counts: Counter[str], prominent: set[str]
) -> dict[str, float]:
    """Return each word's Zipf-scale prior in clinical text. General frequencies underestimate medical words."""
    names = {term.name.lower() for term in terms}
    priors = {}
    for word, frequency in zipf_frequencies.items():
        bonus = 0.5 * (word in names) + 0.3 * math.log10(1 + medical_counts[word]) + 0.8 * (word in prominent)
        min_frequency = 2.0 if word in prominent else 0
        priors[word] = max(frequency, min_frequency) + bonus * min(max((5 - frequency) / 2, 0), 1)
    return priors


def _find_american_spellings(dictionary: set[str], zipf_frequencies: dict[str, float]) -> set[str]:
    """Return the American variants of the mostly British `dictionary` that are about as frequent, or more so."""
    variants = ((word, _BRITISH.sub(lambda match: AMERICAN_SPELLINGS[match[0]], word)) for word in dictionary)
    return {
        variant for word, variant in variants if zipf_frequencies.get(variant, -1) > zipf_frequencies.get(word, 0) - 0.4
    }


def _list_unaccented(terms: list[Term]) -> list[Term]:
    """Return a synonym without accents for each term that has any, since notes mostly leave them out."""
    plain_names = ((term, strip_accents(term.name)) for term in terms if not term.name.isascii())
    return [replace(term, name=name, preferred=False) for term, name in plain_names if name != term.name]


def _is_common_word(name: str, zipf_frequencies: dict[str, float]) -> bool:
    return not name.isupper() and zipf_frequencies.get(name.lower(), 0) > 3.4


def _assign_published_ids(listed_terms: list[Term], packaged_terms: list[Term]) -> list[Term]:
    """Return `listed_terms` with the ID of the packaged concept of the same name, if any. UMLS IDs take precedence."""
    published = {term.name.lower(): term for term in reversed(packaged_terms) if term.preferred}
    published |= {term.name.lower(): term for term in packaged_terms if term.preferred and term.source == "UMLS"}
    published_by_concept = {term.concept: published.get(term.name.lower()) for term in listed_terms if term.preferred}
    return [
        replace(term, concept=published_term.concept, source=published_term.source)
        if (published_term := published_by_concept[term.concept])
        else term
        for term in listed_terms
    ]
