"""Annotates texts that are not stored."""

from collections.abc import Sequence
from typing import Any

from annotations.corpus.models import Project
from annotations.inference.encoder_process import annotate_in_child_process
from annotations.inference.pipeline_cache import acquire_bundle
from annotations.inference.schemas import MAX_CHARACTER_COUNT
from nlp_engine.encoder import ENCODER_METHOD
from nlp_engine.errors import UserError
from nlp_engine.formats.native import encode_line


def annotate_texts(project: Project, texts: Sequence[str]) -> list[dict[str, Any]]:
    """Return a JSON Lines record for each of `texts`, with what Predict would write for it in `project`."""
    if (character_count := sum(map(len, texts))) > MAX_CHARACTER_COUNT:
        raise UserError(
            f"`texts` has {character_count:,} characters, and the limit is {MAX_CHARACTER_COUNT:,}. "
            "Send fewer texts, or import them and predict."
        )
    with acquire_bundle(project) as bundle:
        if all(model.settings.method != ENCODER_METHOD for model in bundle.pipeline.models.values()):
            return list(map(encode_line, bundle.predict(texts)))
    return annotate_in_child_process(project.pk, texts)
