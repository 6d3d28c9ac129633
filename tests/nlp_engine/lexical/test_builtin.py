import ast
import inspect
from importlib import import_module
from pathlib import Path

import pytest

from nlp_engine.lexical import builtin


def list_imported_files(path):
    """Return the files of the lexical and text modules that the module at `path` imports from."""
    paths = set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("nlp_engine.lexical", "nlp_engine.text")):
            module = import_module(node.module)
            for alias in node.names:
                value = getattr(module, alias.name)
                paths.add(Path(inspect.getfile(value if inspect.ismodule(value) else module)))
    return paths


def test_source_files_include_the_starter_lists_and_every_module_that_the_build_imports():
    source_files = set(builtin.list_source_files())
    assert {"abbreviations.txt", "build.py"} <= {path.name for path in source_files}
    for path in source_files:
        if path.suffix == ".py":
            assert list_imported_files(path) <= source_files


def test_cache_key_changes_with_a_source_and_fails_if_it_is_missing(tmp_path):
    source_file = tmp_path / "terms.txt"
    source_file.write_text("gout")
    original_key = builtin.compute_cache_key([source_file])
    source_file.write_text("acne")
    assert builtin.compute_cache_key([source_file]) != original_key
    source_file.unlink()
    with pytest.raises(FileNotFoundError):
        builtin.compute_cache_key([source_file])
