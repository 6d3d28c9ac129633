import pytest

from nlp_engine.errors import UserError
from tests.support.files import read_files


@pytest.mark.parametrize(("name", "format", "opening"), [("c.xml", "bioc-xml", "<a>"), ("c.json", "label-studio", "[")])
def test_unclosed_deep_nesting_is_refused(tmp_path, name, format, opening):
    with pytest.raises(UserError, match="nested more than 64 levels"):
        read_files(tmp_path, {name: opening * 1_000_000}, format)


@pytest.mark.parametrize("depth", [100, 1500, 20_000])
@pytest.mark.parametrize(
    ("format", "record"),
    [
        ("bioc-json", '[{"id": "1", "passages": [{"offset": 0, "text": "x"}], "infons": {"k": %s}}]'),
        ("prodigy", '[{"text": "x", "meta": {"k": %s}}]'),
    ],
)
def test_balanced_deep_nesting_is_refused(tmp_path, format, record, depth):
    with pytest.raises(UserError, match="nested more than 64 levels"):
        read_files(tmp_path, {"c.json": record % ("[" * depth + "]" * depth)}, format)
