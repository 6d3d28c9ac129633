"""A tiny, randomly initialized encoder that learns a toy corpus in about a second."""

import json
import string

import numpy as np
from safetensors.numpy import save_file

HIDDEN_SIZE = 32
SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
TINY_SETTINGS = {"method": "transformer", "epochs": 20, "learning_rate": 0.005}


def write_tiny_encoder(directory, texts=()):
    """Write a one-layer BERT into `directory` without importing PyTorch, and return the path as a string.

    The words of `texts` are single subwords. Other words are split into characters.
    """
    characters = string.ascii_lowercase + string.digits + string.punctuation
    words = sorted({word.strip(string.punctuation) for text in texts for word in text.lower().split()} - {""})
    vocabulary = list(dict.fromkeys([*SPECIAL_TOKENS, *characters, *(f"##{item}" for item in characters), *words]))
    config = {
        "model_type": "bert",
        "vocab_size": len(vocabulary),
        "hidden_size": HIDDEN_SIZE,
        "intermediate_size": HIDDEN_SIZE,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": 64,
    }
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "config.json").write_text(json.dumps(config))
    (directory / "vocab.txt").write_text("\n".join(vocabulary))
    save_file(build_weights(config), directory / "model.safetensors", metadata={"format": "pt"})
    return str(directory)


def build_weights(config):
    row_counts = {"word": config["vocab_size"], "position": config["max_position_embeddings"], "token_type": 2}
    layer = "encoder.layer.0"
    dense_names = [f"{layer}.attention.self.{name}" for name in ("query", "key", "value")]
    dense_names += [f"{layer}.{name}.dense" for name in ("attention.output", "intermediate", "output")]
    norm_names = [f"{name}.LayerNorm" for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output")]
    shapes = {f"embeddings.{name}_embeddings.weight": (count, HIDDEN_SIZE) for name, count in row_counts.items()}
    shapes |= {f"{name}.weight": (HIDDEN_SIZE, HIDDEN_SIZE) for name in dense_names}
    random = np.random.default_rng(0)
    weights = {name: random.normal(0, 0.1, shape).astype(np.float32) for name, shape in shapes.items()}
    weights["embeddings.word_embeddings.weight"] *= 20  # so that it learns from the words, not from their positions
    weights |= {f"{name}.weight": np.ones(HIDDEN_SIZE, np.float32) for name in norm_names}
    return weights | {f"{name}.bias": np.zeros(HIDDEN_SIZE, np.float32) for name in dense_names + norm_names}
