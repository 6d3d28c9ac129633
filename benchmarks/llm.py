"""Scores a small language model on the first sentences of NCBI Disease abstracts, beside the CRF.

python -m benchmarks.llm

It starts SmolLM2-135M-Instruct in llama.cpp. If CLINREVIEW_LLM_URL is set, it measures that server instead.
"""

import argparse
import os
import random
import re
from collections import Counter
from contextlib import ExitStack

from msgspec.structs import replace

from benchmarks.harness import measure_time, print_table, require_shared_path
from nlp_engine import formats
from nlp_engine.concepts import ConceptTagger
from nlp_engine.document import Document
from nlp_engine.evaluation import score
from nlp_engine.llm.annotator import LlmConceptTagger
from nlp_engine.llm.server import URL_VARIABLE
from nlp_engine.llm.settings import LlmSettings, Prompt
from nlp_engine.llm.splitting import slice_document
from nlp_engine.schema import Schema
from tests.support.llama_server import run_llama_server


def load_split(name: str) -> list[Document]:
    documents = formats.read(require_shared_path(f"corpora/ncbi/{name}.zip")).documents()
    return sorted(documents, key=lambda document: document.name)


def slice_first_sentence(document: Document) -> Document:
    match = re.search(r"[.?](?=\s)|\n", document.text)
    return slice_document(document, 0, match.end() if match else len(document.text))


def build_row(title: str, gold: list[Document], predicted: list[Document]) -> list[object]:
    """Return the exact-match scores of `predicted`. The spans of a note that is not done count as missed."""
    scores = score(gold, [replace(note, done=("concepts",)) for note in predicted], tasks=["concepts"])["concepts"]
    done_count = sum("concepts" in note.done for note in predicted)
    return [title, f"{done_count} of {len(gold)}", *(100.0 * scores[name] for name in ("precision", "recall", "f1"))]


def predict_with_server(tagger: LlmConceptTagger, notes: list[Document]) -> list[Document]:
    with ExitStack() as stack:
        if not os.environ.get(URL_VARIABLE):
            os.environ.update(stack.enter_context(run_llama_server()))
        return tagger.predict(notes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=30, help="the size of the sample of the test split")
    parser.add_argument("--max-reply-tokens", type=int, default=200, help="a small model often repeats itself")
    parser.add_argument("--whole", action="store_true", help="use whole abstracts; also raise --max-reply-tokens")
    arguments = parser.parse_args()
    train, gold = load_split("train"), random.Random(0).sample(load_split("test"), arguments.notes)
    if not arguments.whole:
        gold = list(map(slice_first_sentence, gold))
    notes = [note.strip_annotations() for note in gold]
    settings = LlmSettings(prompt=Prompt(max_reply_tokens=arguments.max_reply_tokens))
    tagger = LlmConceptTagger(settings, schema=Schema().extend_with(train))
    tagger.examples = train if arguments.whole else list(map(slice_first_sentence, train))
    timing = measure_time(lambda: predict_with_server(tagger, notes))
    rows = [
        build_row("Language model", gold, timing.result),
        build_row("CRF", gold, ConceptTagger().fit(train).predict(notes)),
    ]
    print_table(["Method", "Notes done", "Precision", "Recall", "F1"], rows)
    print(f"\nGold spans: {sum(len(note.spans) for note in gold)}")
    print(f"Failures: {dict(Counter(map(str, tagger.report.failures.values())))}")
    print(f"Left out of the replies: {tagger.report.omissions}")
    print(f"CPU seconds of the language model, if this script started it: {timing.cpu:.0f}")


if __name__ == "__main__":
    main()
