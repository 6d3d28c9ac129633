import pytest

from nlp_engine.methods import parse_settings
from tests.nlp_engine.test_methods import GOLD
from tests.support.encoders import TINY_SETTINGS, write_tiny_encoder

EXTRA_TEXT = "left right knee hip pain swelling terrible faint rash cough vertigo visit also on treats causes"


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return write_tiny_encoder(tmp_path_factory.mktemp("tiny"), [EXTRA_TEXT, *(note.text for note in GOLD)])


@pytest.fixture(scope="session")
def build_settings(tiny_encoder):
    return lambda **choices: parse_settings("concepts", TINY_SETTINGS | {"encoder": tiny_encoder} | choices)
