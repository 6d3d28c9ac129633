"""Loads, fine-tunes and runs a Hugging Face model. This is the only module that imports PyTorch."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from nlp_engine.encoder.inputs import NO_TARGET, EncoderInput, group_into_batches
from nlp_engine.encoder.settings import EncoderSettings
from nlp_engine.errors import UserError
from nlp_engine.progress import Progress
from nlp_engine.text.tokens import Flags, Indices

type Logits = NDArray[np.float32]  # position by class

MAX_SEQUENCE_LENGTH = 256
TRAINING_BATCH_SIZE, PREDICTION_BATCH_SIZE = 512, 2048  # in subwords
MIN_STEPS_PER_EPOCH, MIN_BATCH_SIZE = 30, 128  # a small gold gets smaller batches, and so enough steps
WARMUP_FRACTION = 0.1
HEAD_LEARNING_RATE_SCALE = 5
WEIGHT_DECAY = 0.01
MAX_GRADIENT_NORM = 1.0
MASKED_FRACTION, SEQUENCE_MASKED_FRACTION = 0.1, 0.05  # of the training subwords, to classify tokens and sequences
EXCLUDED_LOGIT = -1e4
SURROGATES = re.compile("[\ud800-\udfff]")  # the tokenizers library rejects them
LOADING_OPTIONS: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


class Network:
    """A tokenizer, and a model that classifies either each subword or a whole sequence."""

    def __init__(self, tokenizer: Any, model: Any, is_per_token: bool) -> None:
        self._is_per_token = is_per_token
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._tokenizer, self._model = tokenizer, model.to(self.device).eval()
        sample = tokenizer("a", return_special_tokens_mask=True)
        text_indices = np.flatnonzero(np.array(sample["special_tokens_mask"]) == 0)
        self._prefix = np.array(sample["input_ids"][: text_indices[0]], np.intp)
        self._suffix = np.array(sample["input_ids"][text_indices[-1] + 1 :], np.intp)
        position_count = getattr(model.config, "max_position_embeddings", None) or MAX_SEQUENCE_LENGTH
        max_length = min(MAX_SEQUENCE_LENGTH, tokenizer.model_max_length, position_count - 2)  # RoBERTa reserves two
        self.max_subword_count = max_length - len(self._prefix) - len(self._suffix)

    @classmethod
    def load(cls, directory: Path, *, is_per_token: bool, class_names: Sequence[str] = (), seed: int = 0) -> Self:
        """Load the model in `directory`. With `class_names`, it gets a new classifier, initialized from `seed`."""
        model_class = (
            transformers.AutoModelForTokenClassification
            if is_per_token
            else transformers.AutoModelForSequenceClassification
        )
        try:
            with _silence_transformers(), _seed_torch(seed):
                config = transformers.AutoConfig.from_pretrained(directory, **LOADING_OPTIONS)
                if class_names:
                    config.id2label = dict(enumerate(class_names))
                    config.label2id = {name: index for index, name in enumerate(class_names)}
                    config.problem_type = None
                    for name, value in config.to_dict().items():
                        if "dropout" in name and isinstance(value, float):
                            setattr(config, name, 0.0)  # it is slow on a CPU, and masking regularizes instead
                tokenizer = transformers.AutoTokenizer.from_pretrained(directory, **LOADING_OPTIONS)
                model = _load_model(model_class, directory, config)
        except UserError:
            raise
        except Exception as error:  # transformers, tokenizers and safetensors raise many unrelated types
            cause = str(error).strip().partition("\n")[0]
            raise UserError(f"The encoder in {directory} cannot be loaded: {cause}") from error
        if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise UserError(f"The encoder in {directory} has no usable tokenizer. It needs a tokenizer.json.")
        return cls(tokenizer, model, is_per_token)

    @property
    def parameter_count(self) -> int:
        return self._model.num_parameters()

    def tokenize(self, texts: Sequence[str]) -> Iterator[tuple[Indices, Indices]]:
        """Yield the subword IDs of each of `texts`, and the character offset at which each subword ends."""
        for start in range(0, len(texts), 256):
            encoded = self._tokenizer(
                [SURROGATES.sub("?", text) for text in texts[start : start + 256]],
                add_special_tokens=False,
                split_special_tokens=True,
                return_offsets_mapping=True,
                verbose=False,
            )
            for subword_ids, offsets in zip(encoded["input_ids"], encoded["offset_mapping"], strict=True):
                ends = np.array([end for _, end in offsets], np.intp)
                yield np.array(subword_ids, np.intp), np.maximum.accumulate(ends)

    def build_input(self, subword_ids: Indices, positions: Indices | None = None) -> EncoderInput:
        """Add the special tokens to `subword_ids`. Without `positions`, the whole sequence is classified."""
        sequence = np.concatenate([self._prefix, subword_ids[: self.max_subword_count], self._suffix])
        return EncoderInput(sequence, np.zeros(1, np.intp) if positions is None else positions + len(self._prefix))

    def encode_texts(self, texts: Sequence[str]) -> list[EncoderInput]:
        """Return the input that classifies each of `texts` as a whole."""
        return [self.build_input(subword_ids) for subword_ids, _ in self.tokenize(texts)]

    def fit(self, inputs: Sequence[EncoderInput], heads: Flags, settings: EncoderSettings, progress: Progress) -> int:
        """Fine-tune on `inputs`, and return the number of epochs. `heads` marks the classes of each softmax."""
        lengths = np.array([len(item.subword_ids) for item in inputs])
        sampling_rates = np.array([item.sampling_rate for item in inputs])
        subword_count = int(lengths @ sampling_rates)
        epoch_count = settings.select_epoch_count(subword_count, has_gpu=self.device.type == "cuda")
        random = np.random.default_rng(settings.seed % 2**32)
        batch_size = min(TRAINING_BATCH_SIZE, max(subword_count // MIN_STEPS_PER_EPOCH, MIN_BATCH_SIZE))
        samples = [np.flatnonzero(random.random(len(inputs)) < sampling_rates) for _ in range(epoch_count)]
        epochs = [
            [sample[batch] for batch in group_into_batches(lengths[sample], batch_size, random)] for sample in samples
        ]
        step_count = sum(map(len, epochs))
        warmup_step_count = math.ceil(WARMUP_FRACTION * step_count)
        decay_step_count = max(step_count - warmup_step_count, 1)
        optimizer = torch.optim.AdamW(self._group_parameters(settings), weight_decay=WEIGHT_DECAY, fused=True)
        scheduler = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / warmup_step_count, (step_count - step) / decay_step_count)
        )
        head_offsets = torch.tensor(np.where(heads, 0, EXCLUDED_LOGIT), dtype=torch.float32, device=self.device)
        # A constant divisor gives each target the same weight, whatever the lengths in its batch.
        targets_per_batch = sum(len(inputs[index].positions) for index in samples[0].tolist()) / len(epochs[0])
        self._model.train()
        with _seed_torch(settings.seed), self._explain_memory_errors():
            for epoch, batches in enumerate(epochs, 1):
                for indices in batches:
                    progress(scheduler.last_epoch / step_count, f"Fine-tuning, epoch {epoch} of {epoch_count}")
                    batch = [inputs[index] for index in indices]
                    logits = self._compute_logits(batch, random)[:, None] + head_offsets
                    targets = torch.tensor(np.concatenate([item.targets for item in batch]), device=self.device)
                    loss = torch.nn.functional.cross_entropy(
                        logits.flatten(0, 1), targets.flatten(), ignore_index=NO_TARGET, reduction="sum"
                    )
                    (loss / targets_per_batch).backward()
                    torch.nn.utils.clip_grad_norm_(self._model.parameters(), MAX_GRADIENT_NORM)
                    optimizer.step()
                    optimizer.zero_grad()
                    scheduler.step()
                if not loss.isfinite():
                    raise UserError("Fine-tuning diverged. Set a lower learning_rate.")
        self._model.eval()
        return epoch_count

    def predict(self, inputs: Sequence[EncoderInput]) -> list[Logits]:
        """Return the logits at the positions of each of `inputs`."""
        results: dict[int, Logits] = {}
        lengths = np.array([len(item.subword_ids) for item in inputs])
        with torch.inference_mode(), self._explain_memory_errors():
            for indices in group_into_batches(lengths, PREDICTION_BATCH_SIZE):
                batch = [inputs[index] for index in indices]
                offsets = np.cumsum([len(item.positions) for item in batch[:-1]], dtype=np.intp)
                logits = np.split(self._compute_logits(batch).cpu().numpy(), offsets)
                results.update(zip(indices.tolist(), logits, strict=True))
        return [results[index] for index in range(len(inputs))]

    def save(self, directory: Path) -> None:
        """Write the model and its tokenizer as a Hugging Face directory."""
        with _silence_transformers():
            self._model.save_pretrained(directory)
            self._tokenizer.save_pretrained(directory)

    def _compute_logits(self, batch: Sequence[EncoderInput], random: np.random.Generator | None = None) -> torch.Tensor:
        """Return the logits at all positions of `batch`. With `random`, some subwords are masked, as regularization."""
        lengths = np.array([len(item.subword_ids) for item in batch])
        is_subword = np.arange(lengths.max()) < lengths[:, None]
        subword_ids = np.full(is_subword.shape, self._tokenizer.pad_token_id or 0)
        subword_ids[is_subword] = np.concatenate([item.subword_ids for item in batch])
        if random and (mask_id := self._tokenizer.mask_token_id) is not None:
            masked_fraction = MASKED_FRACTION if self._is_per_token else SEQUENCE_MASKED_FRACTION
            is_text = is_subword & ~np.isin(subword_ids, [*self._prefix, *self._suffix])
            subword_ids[is_text & (random.random(is_subword.shape) < masked_fraction)] = mask_id
        uses_bfloat16 = self.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=uses_bfloat16):
            logits = self._model(
                input_ids=torch.tensor(subword_ids, device=self.device),
                attention_mask=torch.tensor(is_subword, dtype=torch.long, device=self.device),
            ).logits.float()
        if not self._is_per_token:
            return logits
        rows = np.concatenate([row * logits.shape[1] + item.positions for row, item in enumerate(batch)])
        return logits.flatten(0, 1)[torch.tensor(rows, device=self.device)]

    def _group_parameters(self, settings: EncoderSettings) -> list[dict[str, Any]]:
        """Return the optimizer's parameter groups. The subword embeddings are frozen, which saves much CPU time."""
        self._model.get_input_embeddings().requires_grad_(False)
        learning_rate = settings.select_learning_rate(self._model.config.hidden_size)
        body, head = list[torch.Tensor](), list[torch.Tensor]()
        for name, parameter in self._model.named_parameters():
            if parameter.requires_grad:
                (body if name.startswith(f"{self._model.base_model_prefix}.") else head).append(parameter)
        return [{"params": body, "lr": learning_rate}, {"params": head, "lr": learning_rate * HEAD_LEARNING_RATE_SCALE}]

    @contextmanager
    def _explain_memory_errors(self) -> Iterator[None]:
        try:
            yield
        except torch.OutOfMemoryError as error:
            raise UserError(f"The encoder does not fit in the memory of {self.device}. Use a smaller one.") from error


def _load_model(model_class: Any, directory: Path, config: Any) -> Any:
    """Load the weights in `directory`. Raise `UserError` if they do not cover the encoder that `config` describes."""
    # A configuration can name an attention kernel on the hub, which is remote code, so the implementation is explicit.
    options = {"config": config, "use_safetensors": True, "dtype": torch.float32, **LOADING_OPTIONS}
    options |= {"ignore_mismatched_sizes": True, "output_loading_info": True}
    try:
        model, report = model_class.from_pretrained(directory, attn_implementation="sdpa", **options)
    except ValueError:  # the architecture has no fused attention
        model, report = model_class.from_pretrained(directory, attn_implementation="eager", **options)
    for name in sorted([*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])]):
        if name.startswith(f"{model.base_model_prefix}.") and "pooler" not in name:
            raise UserError(f"The weights in {directory} do not match its config.json: {name} is missing or differs.")
    return model


@contextmanager
def _seed_torch(seed: int) -> Iterator[None]:
    """Seed PyTorch's generators, and restore them afterwards."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed % 2**32)
        yield


@contextmanager
def _silence_transformers() -> Iterator[None]:
    """Suppress the progress bars of transformers, and its report on the newly initialized classifier."""
    logging = transformers.utils.logging
    verbosity, has_progress_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_progress_bars:
            logging.enable_progress_bar()
