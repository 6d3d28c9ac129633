"""Two minimal concept models, each of which is added to the product by one row of the method table."""

import json
import re

from msgspec.structs import replace

from nlp_engine import methods
from nlp_engine.document import Span, merge_tasks
from nlp_engine.errors import NotEnoughData, NotTrained
from nlp_engine.methods import Method

TOY_ESTIMATOR = Method("concepts", "memory", "Repeats the gold's phrases", f"{__name__}:PhraseMemory")
TOY_ANNOTATOR = Method(
    "concepts",
    "word-list",
    "Finds a fixed list of words",
    f"{__name__}:WordList",
    is_trainable=False,
    learns_from_gold=False,
)


class WordList:
    def __init__(self, settings=None, *, schema=None, lexicon=None):
        self.settings = settings
        self.label_by_phrase = dict.fromkeys(("gout", "asthma", "anemia", "nausea"), "problem")
        self.label_by_phrase |= dict.fromkeys(("aspirin", "insulin"), "treatment")

    def predict(self, documents):
        if not self.label_by_phrase:
            raise NotTrained("Call fit first.")
        return [self.tag_document(document) for document in documents]

    def tag_document(self, document):
        matches = re.finditer("|".join(map(re.escape, self.label_by_phrase)), document.text)
        spans = tuple(
            Span(f"T{number}", *match.span(), self.label_by_phrase[match[0]]) for number, match in enumerate(matches, 1)
        )
        return replace(document, spans=spans, relations=(), done=merge_tasks(document.done, "concepts"))

    def summary(self):
        return {"method": self.settings.method, "weights": len(self.label_by_phrase), "messages": []}


class PhraseMemory(WordList):
    pool = None

    def __init__(self, settings=None, *, schema=None, lexicon=None):
        self.settings, self.label_by_phrase = settings, {}

    def fit(self, documents, progress=None):
        gold = [document for document in documents if "concepts" in document.done]
        self.label_by_phrase = {span.quote(note.text): span.label for note in gold for span in note.spans}
        if not self.label_by_phrase:
            raise NotEnoughData("There is no span to learn from.")
        return self

    def save(self, directory):
        (directory / "phrases.json").write_text(json.dumps([self.settings.seed, self.label_by_phrase]))

    @classmethod
    def load(cls, directory, *, lexicon=None):
        seed, label_by_phrase = json.loads((directory / "phrases.json").read_text())
        model = cls(TOY_ESTIMATOR.import_settings_class()(TOY_ESTIMATOR.name, seed))
        model.label_by_phrase = label_by_phrase
        return model


def add_toy_methods(monkeypatch):
    """Append the two rows to the method table until the end of the test."""
    monkeypatch.setattr(methods, "METHODS", [*methods.METHODS, TOY_ESTIMATOR, TOY_ANNOTATOR])
