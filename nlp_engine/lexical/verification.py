"""Performs lexical verification: assigns each token a status and, where one applies, an expansion or correction.

Only corrections that a curator approved are applied, so a rare word or another drug's name is never changed.
"""

from itertools import compress

from nlp_engine.document import FrozenStruct
from nlp_engine.lexical.acronyms import choose_sense, expand_abbreviation, get_defined_expansions
from nlp_engine.lexical.compounds import CompoundFinder
from nlp_engine.lexical.definitions import MAX_SHORT_FORM_TOKENS
from nlp_engine.lexical.nonwords import find_nonwords
from nlp_engine.lexical.word_lists import load_word_list
from nlp_engine.lexical.words import Status, WordInfo, WordInfoCache
from nlp_engine.text.tokens import Tokens


class TokenAnalysis(FrozenStruct, frozen=True):
    """The result of verifying a token. The tokens of one item, such as `h/o` or `5 mg`, have equal results."""

    status: Status
    value: str = ""  # the expansion, the correction, or the class of a non-word
    senses: int = 0  # how many an abbreviation had to choose from; 0 if the note defined it


WORD, NAME, UNKNOWN = TokenAnalysis("word"), TokenAnalysis("name"), TokenAnalysis("unknown")
NEEDS_CONTEXT = TokenAnalysis("unknown", "?")  # a sentinel, replaced by `_analyze_in_context`


class Verifier(dict[str, TokenAnalysis]):
    """Verifies tokens, and caches the context-free analysis of each word."""

    def __init__(self, words: WordInfoCache, compounds: CompoundFinder) -> None:
        self._words, self._compounds = words, compounds

    def __missing__(self, word: str) -> TokenAnalysis:
        if len(self) > WordInfoCache.MAX_CACHE_SIZE:
            self.clear()
        analysis = self[word] = _analyze_without_context(self._words[word])
        return analysis

    def verify_tokens(self, tokens: Tokens) -> list[TokenAnalysis]:
        """Return the analysis of each of `tokens`."""
        analyses = list(map(self.__getitem__, tokens.words))
        for index in compress(range(len(analyses)), [analysis is NEEDS_CONTEXT for analysis in analyses]):
            analyses[index] = self._analyze_in_context(tokens, index, analyses)
        for start, end, kind in find_nonwords(tokens.folded_text):
            token_start, token_end = tokens.find_token_range(start, end)
            analyses[token_start:token_end] = [TokenAnalysis("nonword", kind)] * (token_end - token_start)
        for token_start, token_end, info in self._compounds.find_compounds(tokens):
            analysis = TokenAnalysis(info.status, info.reading)
            if info.senses:
                sense = choose_sense(info.senses, tokens, token_start, self._words)
                analysis = TokenAnalysis("abbreviation", sense.value, len(info.senses))
            analyses[token_start:token_end] = [analysis] * (token_end - token_start)
        self._expand_defined_forms(tokens, analyses)
        return analyses

    def _analyze_in_context(self, tokens: Tokens, index: int, analyses: list[TokenAnalysis]) -> TokenAnalysis:
        if _follows_title(tokens, index, analyses):
            return NAME
        if senses := self._words[tokens.words[index]].senses:
            expansion = expand_abbreviation(tokens, index, self._words)
            return TokenAnalysis("abbreviation", expansion, len(senses)) if expansion else WORD
        return UNKNOWN

    def _expand_defined_forms(self, tokens: Tokens, analyses: list[TokenAnalysis]) -> None:
        """Update `analyses` at every occurrence of the short forms that the note defines."""
        expansions = get_defined_expansions(tokens, self._words)
        prefixes = {form[:length] for form in expansions for length in range(1, len(form) + 1)}
        for token_start in compress(range(len(tokens)), map(prefixes.__contains__, tokens.words)) if prefixes else ():
            for token_end in range(token_start + 1, min(token_start + MAX_SHORT_FORM_TOKENS, len(tokens)) + 1):
                form = tokens.folded_text[tokens.starts[token_start] : tokens.ends[token_end - 1]]
                if form not in prefixes:
                    break
                if form in expansions:
                    analyses[token_start:token_end] = [TokenAnalysis("abbreviation", expansions[form])] * (
                        token_end - token_start
                    )


def _analyze_without_context(info: WordInfo) -> TokenAnalysis:
    return NEEDS_CONTEXT if info.status in ("unknown", "abbreviation") else TokenAnalysis(info.status, info.reading)


def _follows_title(tokens: Tokens, index: int, analyses: list[TokenAnalysis]) -> bool:
    """Return whether token `index` is a name after a title, as in `Dr. Okonjo` or `Mrs Ada Okonjo`."""
    if not tokens.words[index].istitle():
        return False
    titles = load_word_list("titles.txt")
    for previous_index in range(index - 1, max(index - 4, -1), -1):
        word = tokens.words[previous_index]
        if word in titles or analyses[previous_index] is NAME:
            return True
        if not (
            word.istitle()
            or (word == "." and previous_index and _is_initial_or_title(tokens.words[previous_index - 1]))
        ):
            return False
    return False


def _is_initial_or_title(word: str) -> bool:
    return len(word) == 1 or word in load_word_list("titles.txt")
