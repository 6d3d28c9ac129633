"""Measures assertion accuracy on gold spans, through the commands.

python -m benchmarks.assertions [--medspacy PYTHON]

PYTHON is the interpreter of an environment with medspaCy (see assertions_medspacy.py).
"""

import argparse
import json
import subprocess
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from defusedxml import ElementTree

from benchmarks.harness import Installation, create_installation, import_peer_script, print_table, require_shared_path

Note = dict[str, Any]
CTAKES_PROBLEMS = ("Sign_symptom", "Disease_disorder")
CTAKES_CLASSES = {"conditional": "hypothetical", "uncertainty_indicator": "possible", "negation_indicator": "absent"}


def build_note(name: str, text: str, classes: dict[tuple[int, int], str]) -> Note:
    spans = [
        {"id": f"T{number}", "start": start, "end": end, "label": "problem", "attributes": {"assertion": label}}
        for number, ((start, end), label) in enumerate(sorted(classes.items()), 1)
    ]
    return {"name": name, "text": text, "spans": spans}


def load_maccrobat(split: str) -> list[Note]:
    classes: dict[str, dict[tuple[int, int], str]] = defaultdict(dict)
    for row in map(json.loads, require_shared_path("corpora/maccrobat/assertions.jsonl").read_text().splitlines()):
        classes[row["doc"]][row["start"], row["end"]] = row["label"]
    documents = import_peer_script("spans").read_brat(require_shared_path(f"corpora/maccrobat/{split}.zip"))
    return [build_note(document.name, document.text, classes[document.name]) for document in documents]


def load_ctakes() -> Iterator[Note]:
    """Yield the cTAKES notes with their signs, symptoms and disorders. Its "conditional" is i2b2's "hypothetical"."""
    with zipfile.ZipFile(require_shared_path("corpora/ctakes/anafora.zip")) as archive:
        for path in map(Path, sorted(archive.namelist())):
            if path.suffix == ".xml" and path.name.startswith(f"{path.parent}."):
                classes = {}
                for entity in ElementTree.fromstring(archive.read(path.as_posix())).iter("entity"):
                    if entity.findtext("type") in CTAKES_PROBLEMS:
                        offsets = [int(offset) for offset in entity.findtext("span").replace(";", ",").split(",")]
                        marked_labels = (
                            label for attribute, label in CTAKES_CLASSES.items() if entity.findtext(f"*/{attribute}")
                        )
                        classes[min(offsets), max(offsets)] = next(marked_labels, "present")
                yield build_note(path.parent.name, archive.read(f"{path.parent}/{path.parent}").decode(), classes)


def import_notes(site: Installation, project: str, notes: list[Note], layer: str = "gold") -> None:
    path = site.home / f"{project}-{layer}.jsonl"
    path.write_text("".join(json.dumps(note) + "\n" for note in notes))
    site.run("import", path, "--project", project, "--layer", layer)


def evaluate_layer(site: Installation, project: str, layer: str = "predicted") -> list[object]:
    scores = json.loads(site.run("evaluate", "--project", project, "--layer", layer, "--json").result)["assertions"]
    absent = scores["by_class"]["absent"]
    return [scores["support"], scores["fn"], f"{100 * scores['accuracy']:.1f}", f"{100 * absent['f1']:.1f}"]


def predict_with_medspacy(python: str, notes: list[Note]) -> list[Note]:
    script, lines = Path(__file__).with_name("assertions_medspacy.py"), "\n".join(map(json.dumps, notes))
    output = subprocess.run([python, "-P", script], input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout
    predicted_notes = []
    for note, labels in zip(notes, map(json.loads, output.splitlines()), strict=True):
        ranges = [(span["start"], span["end"]) for span in note["spans"]]
        predicted_notes.append(build_note(note["name"], note["text"], dict(zip(ranges, labels, strict=True))))
    return predicted_notes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--medspacy", metavar="PYTHON")
    parser.add_argument("--methods", nargs="*", default=["auto", "svm", "crf"])
    options = parser.parse_args()
    rows = []
    with create_installation() as site:
        for project, notes in (("ctakes", list(load_ctakes())), ("maccrobat", load_maccrobat("test"))):
            import_notes(site, project, notes)
            if options.medspacy:
                import_notes(site, project, predict_with_medspacy(options.medspacy, notes), "medspacy")
                rows.append([project, "medspaCy", *evaluate_layer(site, project, "medspacy")])
            site.run("predict", "--project", project, "--given", "concepts")
            rows.append([project, "rules", *evaluate_layer(site, project)])
        import_notes(site, "training", load_maccrobat("train"))
        for method in options.methods:
            site.run("train", "--project", "training", "--task", "assertions", "--method", method)
            site.run("predict", "--project", "maccrobat", "--model-from", "training", "--given", "concepts")
            rows.append(["maccrobat", f"trained, {method}", *evaluate_layer(site, "maccrobat")])
    print_table(["Corpus", "Method", "Problems", "Errors", "Accuracy", "F1 of absent"], rows)


if __name__ == "__main__":
    main()
