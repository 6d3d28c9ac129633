"""The command-line options of the commands that can fine-tune an encoder."""

from collections.abc import Mapping
from typing import Any

from django.core.management import CommandParser

from annotations.training.encoders import build_encoder_settings
from clinreview.encoders import select_command_encoder


def add_encoder_arguments(parser: CommandParser) -> None:
    group = parser.add_argument_group("with --method transformer")
    group.add_argument("--encoder", metavar="NAME", help="a Hugging Face model name or a local directory")
    group.add_argument(
        "--encoder-weight",
        type=float,
        metavar="WEIGHT",
        help="its weight in the average with the standard model: 1 is the encoder alone; default: chosen by validation",
    )
    group.add_argument("--epochs", type=int, help="default: chosen from the size of the gold")


def read_encoder_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the encoder settings in the parsed `options`, which are empty unless the method is `transformer`."""
    return build_encoder_settings(options["method"], options, select_command_encoder)
