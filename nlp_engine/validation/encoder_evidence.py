"""Cross-validates a fine-tuned encoder, to give `Study.encoder_spans`. Its folds can run in separate processes."""

from itertools import batched

from nlp_engine.encoder import EncoderSettings
from nlp_engine.encoder.concepts import EncoderTagger
from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation.folds import assign_folds
from nlp_engine.progress import Progress, ignore_progress, scale_progress
from nlp_engine.validation.spans.candidates import MIN_PROBABILITY
from nlp_engine.validation.study import EncoderSpans, Study

FOLD_COUNT = 3  # fewer than the taggers have, because each fold costs nearly a whole training
PREDICTION_BATCH_SIZE = 16  # notes between two progress reports


def assign_encoder_folds(study: Study) -> list[int]:
    """Return the fold of each note that is done for concepts. Raise `NotEnoughData` if they cannot be divided."""
    documents = study.get_done_documents("concepts")
    if not any(document.spans for document in documents):
        raise NotEnoughData("An encoder checks only spans, and no note that is done has any. Check without `encoder`.")
    return assign_folds(documents, FOLD_COUNT)


def predict_fold(
    study: Study, encoder: str, fold_index: int, progress: Progress = ignore_progress, *, epochs: int | None = None
) -> EncoderSpans:
    """Fine-tune `encoder` on the other folds, and return its candidate spans in the notes of fold `fold_index`.

    By default, `epochs` depends on the size of the training notes.
    """
    assigned = list(zip(study.get_done_documents("concepts"), assign_encoder_folds(study), strict=True))
    training = [document for document, fold in assigned if fold != fold_index]
    held_out = [document for document, fold in assigned if fold == fold_index]
    if not held_out or not any(document.spans for document in training):
        return {}
    tagger = EncoderTagger(
        EncoderSettings(encoder=encoder, epochs=epochs, encoder_weight=1), schema=study.schema, lexicon=study.lexicon
    )
    tagger.fit(training, scale_progress(progress, 0, 0.95))
    spans: EncoderSpans = {}
    for batch in batched(held_out, PREDICTION_BATCH_SIZE, strict=False):
        progress(0.95 + 0.05 * len(spans) / len(held_out), "Reading the notes with the encoder")
        names = (document.name for document in batch)
        spans.update(zip(names, tagger.predict_span_probabilities(batch, MIN_PROBABILITY), strict=True))
    return spans


def predict_encoder_spans(
    study: Study, encoder: str, progress: Progress = ignore_progress, *, epochs: int | None = None
) -> EncoderSpans:
    """Run every fold of `encoder` in this process, and return the candidate spans of all notes."""
    spans: EncoderSpans = {}
    for index in range(FOLD_COUNT):
        fold_progress = scale_progress(progress, index / FOLD_COUNT, (index + 1) / FOLD_COUNT)
        spans |= predict_fold(study, encoder, index, fold_progress, epochs=epochs)
    return spans
