"""Finds an encoder's files in a directory, in the Hugging Face cache or on the hub. Nothing here imports PyTorch."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from nlp_engine.errors import UserError

CONFIG_FILE_NAME = "config.json"
WEIGHTS_FILE_NAME = "model.safetensors"
SHARD_INDEX_FILE_NAME = f"{WEIGHTS_FILE_NAME}.index.json"
TOKENIZER_PATTERNS = ["tokenizer.json", "vocab.*", "*.model"]
# The configuration, the tokenizer and the weights: never code or pickles.
DOWNLOADED_PATTERNS = [CONFIG_FILE_NAME, *TOKENIZER_PATTERNS, "*token*.json", "merges.txt", "model*.safetensors*"]
MISSING_EXTRA_MESSAGE = (
    "The method 'transformer' needs PyTorch and transformers, which are not installed. "
    "Install them with: pip install 'clinreview[transformer]' (in a checkout: pip install '.[transformer]')."
)


def is_extra_installed() -> bool:
    """Return whether the libraries of the extra `transformer` are installed, without importing them."""
    return all(find_spec(name) for name in ("torch", "transformers"))


def require_extra() -> None:
    """Raise `UserError`, with the installation command, unless the extra `transformer` is installed."""
    if not is_extra_installed():
        raise UserError(MISSING_EXTRA_MESSAGE)


def find_encoder_directory(encoder: str) -> Path | None:
    """Return `encoder` if it is a directory, else the complete download of that name, else None. Uses no network."""
    if Path(encoder).is_dir():
        return Path(encoder)
    if not find_spec("huggingface_hub"):
        return None
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # an invalid model name, or an interrupted download
        if isinstance(config_path := try_to_load_from_cache(encoder, CONFIG_FILE_NAME), str):
            _validate_files(encoder, directory := Path(config_path).parent)
            return directory
    return None


def resolve_encoder(encoder: str, *, allow_download: bool = True) -> Path:
    """Return the validated directory of `encoder`, which is downloaded if it is neither a directory nor cached."""
    require_extra()
    directory = find_encoder_directory(encoder)
    if directory is None:
        if not allow_download:
            raise UserError(f"The encoder {encoder!r} is not a directory, and has not been downloaded.")
        directory = _download_encoder(encoder)
    _validate_files(encoder, directory)
    return directory


def read_config(directory: Path) -> dict[str, Any]:
    """Return the model configuration in `directory`. Raise `UserError` if it is missing or invalid."""
    return _read_json_object(directory / CONFIG_FILE_NAME)


def _download_encoder(encoder: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError

    try:
        return Path(snapshot_download(encoder, allow_patterns=DOWNLOADED_PATTERNS, ignore_patterns=["*/*"]))
    except HFValidationError as error:
        raise UserError(f"The encoder {encoder!r} is neither a directory nor a Hugging Face model name.") from error
    except Exception as error:  # the hub client raises the errors of its HTTP library too
        raise UserError(
            f"The encoder {encoder!r} is not a directory, and its download failed ({type(error).__name__}). "
            "Check the name and the network, or copy the model into a directory and pass that."
        ) from error


def _validate_files(encoder: str, directory: Path) -> None:
    """Raise `UserError` unless `directory` has a configuration, a tokenizer, and all weights as safetensors files."""
    read_config(directory)
    if not any(any(directory.glob(pattern)) for pattern in TOKENIZER_PATTERNS):
        raise UserError(f"The encoder {encoder!r} has no tokenizer files, such as tokenizer.json or vocab.txt.")
    file_names = {WEIGHTS_FILE_NAME}
    if not (directory / WEIGHTS_FILE_NAME).is_file() and (index_path := directory / SHARD_INDEX_FILE_NAME).is_file():
        file_names = set(map(str, _read_json_object(index_path).get("weight_map", {}).values())) or file_names
    if not all(name.endswith(".safetensors") and (directory / name).is_file() for name in file_names):
        raise UserError(
            f"The encoder {encoder!r} has no complete weights in the safetensors format ({WEIGHTS_FILE_NAME}). "
            "Other formats, such as pytorch_model.bin, are not loaded, because they can contain code."
        )


def _read_json_object(path: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
    except OSError as error:
        raise UserError(f"{path.parent} is not a Hugging Face model: {path.name} cannot be read.") from error
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is not a valid JSON object: {error}.") from error
