"""Fine-tunes a Hugging Face encoder, and averages it with a task's linear model.

Only `network` imports PyTorch, and it is imported when a model first trains or predicts.
"""

from nlp_engine.encoder.cost import estimate_cpu_seconds
from nlp_engine.encoder.export import export_encoder
from nlp_engine.encoder.settings import DEFAULT_ENCODER, ENCODER_METHOD, EncoderSettings
from nlp_engine.encoder.sources import find_encoder_directory, is_extra_installed, require_extra, resolve_encoder

__all__ = [
    "DEFAULT_ENCODER",
    "ENCODER_METHOD",
    "EncoderSettings",
    "estimate_cpu_seconds",
    "export_encoder",
    "find_encoder_directory",
    "is_extra_installed",
    "require_extra",
    "resolve_encoder",
]
