"""Scores the untrained template `smoking` on 100 model-labelled notes of `corpora/notes`.

python -m benchmarks.smoking

`smoking_labels.csv` has 80 random notes with a tobacco keyword and 20 without one. Each was labelled from the text
around its keywords. A quantity or a duration without cessation is `current`, and a bare "history of smoking" `former`.
"""

import csv
import gzip
from collections import Counter
from pathlib import Path

from benchmarks.harness import print_table, require_shared_path
from nlp_engine.document import Document
from nlp_engine.labels import DocumentClassifier
from nlp_engine.schema_templates import get_template


def main() -> None:
    with Path(__file__).with_name("smoking_labels.csv").open(encoding="utf-8", newline="") as file:
        expected = {row["id"]: row["Smoking"] for row in csv.DictReader(file)}
    with gzip.open(require_shared_path("corpora/notes/notes.csv.gz"), "rt", encoding="utf-8", newline="") as file:
        notes = [Document(name=row["id"], text=row["text"]) for row in csv.DictReader(file) if row["id"] in expected]
    schema = get_template("smoking").schema
    predictions = DocumentClassifier(schema=schema).fit([]).predict(notes)
    counts = Counter((expected[note.name], note.labels.get("Smoking")) for note in predictions)
    values = schema.labels[0].values
    rows = [[value, *(counts[value, predicted] for predicted in values)] for value in values]
    print_table(["Label \\ prediction", *values], rows)
    print(f"Correct: {sum(counts[value, value] for value in values)} of {len(notes)}")


if __name__ == "__main__":
    main()
