"""Runs a small real language model in llama.cpp's server on loopback, for tests and benchmarks."""

import json
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from tests.support.processes import find_free_port, run_process, wait_until
from tests.support.programs import CACHE_DIRECTORY, find_llama_server

MODEL_NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


def build_model_file():
    """Return the path of the model in llama.cpp's format, which its publisher does not offer. It is converted once."""
    path = CACHE_DIRECTORY / "SmolLM2-135M-Instruct-Q8_0.gguf"
    if not path.exists():
        from huggingface_hub import snapshot_download

        source = snapshot_download(MODEL_NAME, allow_patterns=["*.json", "merges.txt", "model.safetensors"])
        path.parent.mkdir(parents=True, exist_ok=True)
        convert_to_gguf(Path(source), temp_path := path.with_suffix(".partial"))
        temp_path.replace(path)
    return path


def convert_to_gguf(source_directory, output_path):
    """Write the Llama model in `source_directory` to `output_path`, with 8-bit weights."""
    import gguf
    import ml_dtypes  # noqa: F401 (it registers bfloat16 with NumPy)
    from safetensors.numpy import load_file

    config = json.loads((source_directory / "config.json").read_text())
    writer = gguf.GGUFWriter(output_path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_theta") or config["rope_parameters"]["rope_theta"])
    _add_tokenizer(writer, source_directory)
    tensor_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_counts = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in load_file(source_directory / "model.safetensors").items():
        values = tensor.astype("float32")
        if head_count := head_counts.get(name.split(".")[-2]):  # llama.cpp interleaves each head's rotary halves
            values = values.reshape(head_count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        tensor_type = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
        gguf_name = tensor_names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(gguf_name, gguf.quantize(values, tensor_type), raw_dtype=tensor_type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, source_directory):
    import gguf

    tokenizer = json.loads((source_directory / "tokenizer.json").read_text())
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    control_tokens = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in control_tokens else gguf.TokenType.NORMAL for t in tokens])
    gguf.SpecialVocab(source_directory, load_merges=True).add_to_gguf(writer, quiet=True)


@contextmanager
def run_llama_server(context_tokens=8192):
    """Yield the environment variables that connect clinreview to the running server."""
    port = find_free_port()
    command = [find_llama_server(), "--model", build_model_file(), "--alias", MODEL_NAME, "--host", "127.0.0.1"]
    # With more than one thread, llama.cpp busy-waits while other processes use the cores.
    command += ["--port", port, "--ctx-size", context_tokens, "--parallel", 1, "--threads", 1, "--no-warmup"]
    command += ["--flash-attn", "on"]
    output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with run_process(list(map(str, command)), **output) as process, requests.Session() as session:
        session.trust_env = False

        def is_ready():
            assert process.poll() is None, "llama-server has exited"
            with suppress(requests.ConnectionError):
                return session.get(f"http://127.0.0.1:{port}/health", timeout=30).ok

        wait_until(is_ready)
        yield {
            "CLINREVIEW_LLM_URL": f"http://127.0.0.1:{port}/v1",
            "CLINREVIEW_LLM_MODEL": "",
            "CLINREVIEW_LLM_CONCURRENCY": "1",
            "CLINREVIEW_LLM_TIMEOUT": "600",
        }
