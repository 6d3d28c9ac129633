"""The settings of the encoder models, which are the same for every task."""

from typing import Annotated

from msgspec import Meta

from nlp_engine.document import FrozenStruct

ENCODER_METHOD = "transformer"
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"  # small enough to train on a CPU

TRAINING_SUBWORD_COUNT = 800_000  # by default, the epochs add up to about this many subwords
MIN_EPOCHS, MAX_EPOCHS = 3, 20
MIN_GPU_EPOCHS = 10


class EncoderSettings(FrozenStruct, frozen=True, omit_defaults=False):
    method: str = ENCODER_METHOD
    encoder: Annotated[str, Meta(min_length=1)] = DEFAULT_ENCODER  # a Hugging Face model name, or a directory
    seed: int = 0
    epochs: Annotated[int, Meta(ge=1, le=100)] | None = None  # if None, chosen from the size of the gold
    learning_rate: Annotated[float, Meta(gt=0, le=0.1)] | None = None  # if None, chosen from the encoder's width
    # The encoder's weight in the average with the linear model. If None, it is chosen on held-out training notes.
    encoder_weight: Annotated[float, Meta(ge=0, le=1)] | None = None

    def select_epoch_count(self, subword_count: float, *, has_gpu: bool = False) -> int:
        """Return the number of epochs for training data of `subword_count` subwords."""
        min_epochs = MIN_GPU_EPOCHS if has_gpu else MIN_EPOCHS
        return self.epochs or min(max(round(TRAINING_SUBWORD_COUNT / max(subword_count, 1)), min_epochs), MAX_EPOCHS)

    def select_learning_rate(self, hidden_size: int) -> float:
        """Return the peak learning rate for an encoder of `hidden_size`. A wider encoder needs a lower one."""
        return self.learning_rate or (2e-4 if hidden_size <= 512 else 5e-5 if hidden_size <= 768 else 2e-5)
