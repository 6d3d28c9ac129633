"""Joins a page's ES module and everything that it imports into one script, when a browser first asks for it.

A browser spends longer on fetching 80 cached modules than on running them. Tree-sitter parses each module, which
becomes a function that runs once, when it is first imported. Imports must be acyclic, exports constant and `await`
inside a function: `eslint.config.js` enforces all three.
"""

import json
import posixpath
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import tree_sitter_javascript
from django.conf import settings
from tree_sitter import Language, Node, Parser, Query, QueryCursor

_JAVASCRIPT = Language(tree_sitter_javascript.language())
_LOADER = """const $loaded = {};
function $load(path) {
  if (!$loaded[path]) $modules[path](($loaded[path] = {}));
  return $loaded[path];
}
"""


@cache
def build_page_bundle(entry_path: str) -> str:
    """Return the bundle of the static file `entry_path`. Raise `FileNotFoundError` unless it is a module in js/."""
    static_directory = Path(settings.STATICFILES_DIRS[0])
    if entry_path not in _list_module_paths(static_directory):
        raise FileNotFoundError(entry_path)
    return build_bundle(static_directory, entry_path, settings.STATIC_URL)


@cache
def _list_module_paths(static_directory: Path) -> frozenset[str]:
    return frozenset(path.relative_to(static_directory).as_posix() for path in static_directory.glob("js/**/*.js"))


def build_bundle(directory: Path, entry_path: str, base_url: str) -> str:
    """Return a script that runs the module `entry_path` in `directory`, whose files are served under `base_url`."""
    paths, definitions = [entry_path], []
    for path in paths:  # grows by the dependencies of each module
        module = _Module(path, base_url)
        body = module.convert_source((directory / path).read_bytes())
        definitions.append(f"{json.dumps(path)}: (function ($exports) {{\n{body}\n}}),\n")
        paths += [dependency for dependency in module.dependencies if dependency not in paths]
    return f"const $modules = {{\n{''.join(definitions)}}};\n{_LOADER}$load({json.dumps(entry_path)});\n"


class _Module:
    """Converts the module at `path` to the body of a function that fills `$exports`."""

    def __init__(self, path: str, base_url: str) -> None:
        self.path = path
        self.url = base_url + path
        self.dependencies: dict[str, None] = {}  # an ordered set of paths
        self._export_entries: list[str] = []  # of an object literal

    def convert_source(self, source: bytes) -> str:
        """Return the function body for `source`. Raise `ValueError` for invalid syntax or an unsupported construct."""
        root = Parser(_JAVASCRIPT).parse(source).root_node
        if root.has_error:
            raise ValueError(f"{self.path} cannot be bundled: it has a syntax error.")
        nodes = QueryCursor(_compile_module_query()).captures(root).get("node", [])
        parts: list[str] = []
        offset = 0
        for node in sorted(nodes, key=lambda node: node.start_byte):
            replacement, end = self._convert_node(node)
            parts += (source[offset : node.start_byte].decode(), replacement)
            offset = end
        parts += (source[offset:].decode(), f"\n;Object.assign($exports, {{ {', '.join(self._export_entries)} }});")
        return "".join(parts)

    def _convert_node(self, node: Node) -> tuple[str, int]:
        """Return the text that replaces the start of `node`, and the byte offset at which the replaced part ends."""
        children = [child for child in node.children if not child.is_extra]  # without comments
        match [child.type for child in children if child.type != ";"]:
            case ["import", "import_clause", "from", "string"]:
                bindings = ", ".join(f"{name}: {alias}" for name, alias in self._parse_clause(children[1]))
                return f"const {{ {bindings} }} = {self._format_load(children[3])};", node.end_byte
            case ["import", "arguments"]:
                return f"Promise.try(() => {self._format_load(children[1].named_children[0])})", node.end_byte
            case ["import", ".", "meta"]:
                return f"({{ url: location.origin + {json.dumps(self.url)} }})", node.end_byte
            case ["export", "default", _] if node.child_by_field_name("value"):
                return "$exports.default =", children[1].end_byte
            case ["export", "*", "from", "string"]:
                self._export_entries.append(f"...{self._format_load(children[3])}")
                return ";", node.end_byte
            case ["export", "export_clause", *source_types]:
                prefix = f"{self._format_load(children[3])}." if source_types else ""
                self._export_entries += (f"{alias}: {prefix}{name}" for name, alias in self._parse_clause(children[1]))
                return ";", node.end_byte
            case ["export", "function_declaration" | "generator_function_declaration" | "class_declaration"]:
                self._export_entries.append(self._get_declared_name(children[1]))
                return "", children[0].end_byte
            case ["export", "lexical_declaration"] if children[1].children[0].type == "const":
                declarators = (child for child in children[1].named_children if not child.is_extra)
                self._export_entries += map(self._get_declared_name, declarators)
                return "", children[0].end_byte
        raise self._build_error(node)

    def _parse_clause(self, clause: Node) -> Iterator[tuple[str, str]]:
        """Yield each name in an import or export `clause`, with its alias or else itself."""
        for child in clause.named_children:
            match child.type:
                case "identifier":
                    yield "default", _get_text(child)
                case "named_imports":
                    yield from self._parse_clause(child)
                case "import_specifier" | "export_specifier":
                    yield _get_text(child.children[0]), _get_text(child.children[-1])
                case "namespace_import":
                    raise self._build_error(child)

    def _get_declared_name(self, declaration: Node) -> str:
        name = declaration.child_by_field_name("name")
        if name is None or name.type != "identifier":
            raise self._build_error(declaration)
        return _get_text(name)

    def _format_load(self, specifier: Node) -> str:
        """Record the dependency that the string literal `specifier` names, and return the expression that loads it."""
        relative_path = _get_text(specifier)[1:-1]
        if specifier.type != "string" or not relative_path.startswith("."):
            raise self._build_error(specifier)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), relative_path))
        self.dependencies[path] = None
        return f"$load({json.dumps(path)})"

    def _build_error(self, node: Node) -> ValueError:
        line_number = node.start_point.row + 1
        return ValueError(f"{self.path}:{line_number} cannot be bundled: {_get_text(node)[:80]!r} is not supported.")


@cache
def _compile_module_query() -> Query:
    """Return the query for all syntax that is valid only in a module, and for dynamic imports."""
    patterns = '(import_statement) (export_statement) (call_expression function: (import)) (meta_property "import")'
    return Query(_JAVASCRIPT, f"[{patterns}] @node")


def _get_text(node: Node) -> str:
    return (node.text or b"").decode()
