import json

import pytest

from nlp_engine.encoder import find_encoder_directory, resolve_encoder
from nlp_engine.encoder.network import Network
from nlp_engine.errors import UserError
from tests.support.encoders import write_tiny_encoder


@pytest.fixture
def directory(tmp_path):
    write_tiny_encoder(tmp_path)
    return tmp_path


def load_network(directory, **config_changes):
    config_path = directory / "config.json"
    config_path.write_text(json.dumps(json.loads(config_path.read_text()) | config_changes))
    return Network.load(resolve_encoder(str(directory)), is_per_token=True, class_names=["O", "B-x", "I-x"])


def test_weights_in_another_format_are_refused(directory):
    (directory / "model.safetensors").rename(directory / "pytorch_model.bin")
    with pytest.raises(UserError, match="safetensors format"):
        resolve_encoder(str(directory))
    (directory / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {"a": "pytorch_model.bin"}}))
    with pytest.raises(UserError, match="safetensors format"):
        resolve_encoder(str(directory))


def test_code_in_the_directory_is_never_run(directory):
    (directory / "custom.py").write_text(f"open({str(directory / 'was-run')!r}, 'w')")
    auto_map = dict.fromkeys(("AutoConfig", "AutoModelForTokenClassification"), "custom.Custom")
    assert load_network(directory, auto_map=auto_map).parameter_count > 0
    with pytest.raises(UserError, match="cannot be loaded"):
        load_network(directory, model_type="custom")
    assert not (directory / "was-run").exists()


@pytest.mark.parametrize("changes", [{"num_hidden_layers": 2}, {"intermediate_size": 8}])
def test_weights_that_do_not_match_the_configuration_are_refused(directory, changes):
    with pytest.raises(UserError, match=r"do not match its config\.json"):
        load_network(directory, **changes)


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [
        ("config.json", None, "config.json cannot be read"),
        ("config.json", "[", "not a valid JSON object"),
        ("model.safetensors", "truncated", "cannot be loaded"),
        ("vocab.txt", None, "tokenizer"),
    ],
)
def test_damaged_directory_gives_a_clear_error(directory, file_name, content, message):
    (directory / file_name).unlink()
    if content:
        (directory / file_name).write_text(content)
    with pytest.raises(UserError, match=message):
        Network.load(resolve_encoder(str(directory)), is_per_token=True)


def test_interrupted_download_does_not_count_as_cached(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--example--tiny"
    write_tiny_encoder(snapshot := repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(snapshot.name)
    assert find_encoder_directory("example/tiny") == snapshot
    (snapshot / "vocab.txt").unlink()
    assert find_encoder_directory("example/tiny") is None


def test_missing_directory_and_forbidden_download_are_refused(tmp_path):
    with pytest.raises(UserError, match="neither a directory nor a Hugging Face model name"):
        resolve_encoder(str(tmp_path / "missing"))
    with pytest.raises(UserError, match="has not been downloaded"):
        resolve_encoder("example/not-cached", allow_download=False)
