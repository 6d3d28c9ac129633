"""The untrained `medications` template on MACCROBAT: python -m benchmarks.medications [--split train]"""

import argparse
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from benchmarks.harness import measure_time, print_table, require_shared_path
from nlp_engine.document import Document, Relation, Span
from nlp_engine.pipeline import Pipeline
from nlp_engine.schema_templates import get_template

GOLD_LABELS = {"drug": "Medication", "dose": "Dosage", "route": "Administration"}


def read_gold(split: str) -> Iterator[Document]:
    """Yield the documents of `split` with their original spans and relations. An event stands for its trigger."""
    with zipfile.ZipFile(require_shared_path(f"corpora/maccrobat/{split}.zip")) as archive:
        names = {PurePath(name).stem for name in archive.namelist()}
    with zipfile.ZipFile(require_shared_path("corpora/maccrobat/original.zip")) as archive:
        for path in sorted(map(PurePath, archive.namelist())):
            if path.suffix == ".txt" and path.stem in names:
                text, lines = (archive.read(str(path.with_suffix(suffix))).decode() for suffix in (".txt", ".ann"))
                yield parse_document(path.stem, text, lines.split("\n"))


def parse_document(name: str, text: str, lines: Iterable[str]) -> Document:
    rows = [(line.split("\t")[0], line.split("\t")[1].split()) for line in lines if "\t" in line]
    spans = [Span(key, int(row[1]), int(row[-1]), row[0]) for key, row in rows if key.startswith("T")]
    triggers = {key: row[0].partition(":")[2] for key, row in rows if key.startswith("E")}
    relations = []
    for key, (label, *arguments) in rows:
        if key.startswith("R"):
            head, tail = (triggers.get(argument[5:], argument[5:]) for argument in arguments)
            relations.append(Relation(key, head, tail, label))
    return Document(name=name, text=text, spans=tuple(spans), relations=tuple(relations))


def score_spans(gold: Sequence[Document], predictions: Sequence[Document], label: str) -> list[object]:
    """Score `label` by overlap, with each span matched at most once."""
    match_count = gold_count = predicted_count = 0
    for gold_note, prediction in zip(gold, predictions, strict=True):
        unmatched = [span for span in gold_note.spans if span.label == GOLD_LABELS[label]]
        gold_count += len(unmatched)
        for span in (span for span in prediction.spans if span.label == label):
            predicted_count += 1
            if match := next((other for other in unmatched if other.overlaps(span.start, span.end)), None):
                unmatched.remove(match)
                match_count += 1
    ratios = match_count / predicted_count, match_count / gold_count, 2 * match_count / (gold_count + predicted_count)
    return [label, GOLD_LABELS[label], gold_count, *(100 * ratio for ratio in ratios)]


def count_correct_links(gold: Sequence[Document], predictions: Sequence[Document]) -> tuple[int, int, int]:
    """Count the predicted dose links: the correct ones, those whose dose gold links to a drug, and all of them."""
    correct_count = scored_count = total_count = 0
    for gold_note, prediction in zip(gold, predictions, strict=True):
        gold_spans, spans = ({span.id: span for span in note.spans} for note in (gold_note, prediction))
        gold_pairs = [(gold_spans[relation.head], gold_spans[relation.tail]) for relation in gold_note.relations]
        gold_pairs = [(head, tail) for head, tail in gold_pairs if (head.label, tail.label) == ("Dosage", "Medication")]
        for relation in (relation for relation in prediction.relations if relation.label == "has_dose"):
            drug, dose = spans[relation.head], spans[relation.tail]
            gold_drugs = [tail for head, tail in gold_pairs if head.overlaps(dose.start, dose.end)]
            correct_count += any(span.overlaps(drug.start, drug.end) for span in gold_drugs)
            scored_count += bool(gold_drugs)
            total_count += 1
    return correct_count, scored_count, total_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    gold = list(read_gold(parser.parse_args().split))
    pipeline = Pipeline(schema=get_template("medications").schema)
    run = measure_time(lambda: pipeline.predict([note.text for note in gold], tasks=["concepts", "relations"]))
    header = ["Label", "Gold label", "Gold spans", "Precision", "Recall", "F1"]
    print_table(header, [score_spans(gold, run.result, label) for label in GOLD_LABELS])
    correct_count, scored_count, total_count = count_correct_links(gold, run.result)
    print(f"\nDose links: {correct_count} correct, of {scored_count} whose dose gold links ", end="")
    print(f"({correct_count / scored_count:.1%}) and {total_count} in all ({correct_count / total_count:.1%}).")
    print(f"{len(gold)} documents in {run.cpu:.1f} CPU seconds.")


if __name__ == "__main__":
    main()
