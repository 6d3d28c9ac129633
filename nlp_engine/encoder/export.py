"""Copies a saved model's fine-tuned encoder into an ordinary Hugging Face directory, without PyTorch."""

import shutil
from pathlib import Path

import msgspec

from nlp_engine.document import Task
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.encoder.sources import CONFIG_FILE_NAME, read_config
from nlp_engine.errors import UserError

ENCODER_DIRECTORY_NAME = "encoder"  # in the directory of a saved model
OUTSIDE_TAG, NO_RELATION = "O", "no_relation"


def export_encoder(
    task: Task, model_directory: Path, output_directory: Path, mapping: LabelMapping | None = None
) -> None:
    """Write the encoder of the `task` model that `save` wrote into `model_directory` to `output_directory`.

    `mapping` leads from the model's label names to the current ones, which the exported `id2label` then has.
    """
    source_directory = model_directory / ENCODER_DIRECTORY_NAME
    if not source_directory.is_dir():
        raise UserError(f"The {task} model has no encoder to export. Train it with the method 'transformer'.")
    config = read_config(source_directory)
    names = {
        index: _map_class_name(task, name, mapping or LabelMapping()) for index, name in config["id2label"].items()
    }
    config |= {"id2label": names, "label2id": {name: int(index) for index, name in reversed(names.items())}}
    shutil.copytree(source_directory, output_directory, dirs_exist_ok=True)
    (output_directory / CONFIG_FILE_NAME).write_bytes(msgspec.json.format(msgspec.json.encode(config)))


def _map_class_name(task: Task, name: str, mapping: LabelMapping) -> str:
    """Return the class `name` with its label renamed. The class of a deleted label becomes the negative class."""
    if task == "concepts" and name != OUTSIDE_TAG:
        label = mapping.map_name("spans", name[2:])
        return name[:2] + label if label else OUTSIDE_TAG
    if task == "relations" and name != NO_RELATION:
        label = mapping.map_name("relations", name[:-1])
        return label + name[-1] if label else NO_RELATION
    return name
