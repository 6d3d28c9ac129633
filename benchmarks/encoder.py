"""Measures the fine-tuned encoder: F1 and training time on test splits, and what it adds to finding real errors.

python -m benchmarks.encoder [CASE ...] [--encoder NAME] [--epochs N]
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace

from benchmarks.error_finding import ANNOTATORS, load_case
from benchmarks.harness import import_peer_script, measure_time, print_table, require_shared_path
from nlp_engine import formats
from nlp_engine.document import Document, Task
from nlp_engine.encoder import DEFAULT_ENCODER, EncoderSettings, estimate_cpu_seconds, resolve_encoder
from nlp_engine.encoder.ensemble import EncoderEnsemble
from nlp_engine.evaluation.scores import score
from nlp_engine.lexical import Lexicon
from nlp_engine.methods import build_estimator
from nlp_engine.schema import Schema
from nlp_engine.tasks import TASK_SPECS, keep_given_annotations
from nlp_engine.validation import steps
from nlp_engine.validation.encoder_evidence import predict_encoder_spans
from nlp_engine.validation.study import Study

TASK_BY_CORPUS: dict[str, Task] = {"ncbi": "concepts", "maccrobat": "concepts", "ddi": "relations"}


def read_corpus(path: str) -> list[Document]:
    return formats.read(require_shared_path(f"corpora/{path}.zip")).documents()


def measure_model(
    task: Task, train: Sequence[Document], test: Sequence[Document], settings: EncoderSettings
) -> dict[str, object]:
    """Train on `train`, and return the F1 on `test` of the average and of each model in it, with the times."""
    model = build_estimator(task, settings, schema := Schema().extend_with(train), None)
    assert isinstance(model, EncoderEnsemble)
    inputs = [keep_given_annotations(note, TASK_SPECS[task].inputs) for note in test]
    training = measure_time(lambda: model.fit(train))
    prediction = measure_time(lambda: model.predict(inputs))

    def format_f1(predictions: Sequence[Document]) -> str:
        return f"{100 * score(test, predictions, schema, [task])[task]['f1']:.1f}"

    summary = model.summary()["encoder"]
    character_count, relation_count = sum(len(note.text) for note in train), sum(len(note.relations) for note in train)
    estimate = estimate_cpu_seconds(task, settings, character_count=character_count, relation_count=relation_count)
    return {
        "Linear model": format_f1(model.replace_weight(0).predict(inputs)),
        "Encoder": format_f1(model.replace_weight(1).predict(inputs)),
        "Average": format_f1(prediction.result),
        "Weight": summary["weight"],
        "Validation F1": summary["validation_f1"],
        "Device": summary["device"],
        "Epochs": summary["epochs"],
        "Training, CPU s": round(training.cpu),
        "Training, wall s": round(training.wall),
        "Estimate, CPU s": round(estimate),
        "Prediction, words per CPU s": round(sum(len(note.text.split()) for note in test) / prediction.cpu),
    }


def measure_error_finding(annotator: str, settings: EncoderSettings) -> dict[str, object]:
    """Return the finder's average precision on NeuroTrialNER's `annotator`, with and without the encoder."""
    case, documents = load_case(annotator, 0), read_corpus(f"neurotrial/annotator-{annotator[-1]}")
    study = Study(documents, Schema())
    first_pass, folds = steps.first_pass(study), [steps.fold(study, number) for number in range(steps.FOLDS)]
    timing = measure_time(lambda: predict_encoder_spans(study, settings.encoder, epochs=settings.epochs))

    def compute_average_precision(study: Study) -> float:
        findings = steps.combine(study, first_pass, folds)
        ranges = [(finding.note, finding.start, finding.end) for finding in findings if finding.start is not None]
        return import_peer_script("plant").score(ranges, case.errors, {note.name for note in case.corrected})["ap"]

    return {
        "AP": compute_average_precision(study),
        "AP with the encoder": compute_average_precision(replace(study, encoder_spans=timing.result)),
        "CPU s": round(timing.cpu),
        "Wall s": round(timing.wall),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=[*TASK_BY_CORPUS, *ANNOTATORS], help="default: the three corpora")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--epochs", type=int)
    options = parser.parse_args()
    settings = EncoderSettings(encoder=options.encoder, epochs=options.epochs)
    resolve_encoder(settings.encoder)  # neither the download nor compiling the lexicon is timed
    Lexicon.builtin()
    for name in options.cases or TASK_BY_CORPUS:
        if name in ANNOTATORS:
            result = measure_error_finding(name, settings)
        else:
            train, test = read_corpus(f"{name}/train"), read_corpus(f"{name}/test")
            result = measure_model(TASK_BY_CORPUS[name], train, test, settings)
        print_table(["Case", *result], [[name, *result.values()]])


if __name__ == "__main__":
    main()
