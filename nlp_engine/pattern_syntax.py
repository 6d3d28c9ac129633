"""Parses token patterns, such as `<test> (of | was)? [<number>]`. `concepts.recognizers.patterns` matches them."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from nlp_engine.errors import UserError

MAX_REPEAT_COUNT = 10  # also the limit of `+`
MAX_STEP_COUNT = 200  # words and classes in one pattern, with each repetition written out
MAX_GROUP_DEPTH = 10
_LEXEME = re.compile(r'"[^"]+"|<[^<>\s]+>|\{[^{}]*\}|[^\s"<>{}()\[\]|?+]+|\S')
_REPEAT = re.compile(r"\{(\d{1,3})(?:,\s?(\d{1,3}))?\}")
_OPERATORS = frozenset('"<>{}()[]|?+')


@dataclass(frozen=True)
class Phrase:
    """Literal text. With `is_prefix`, its last token matches any token that starts with it."""

    text: str
    is_prefix: bool = False


@dataclass(frozen=True)
class TokenClass:
    name: str


@dataclass(frozen=True)
class Concatenation:
    items: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Alternation:
    items: tuple[Node, ...]


@dataclass(frozen=True)
class Repetition:
    item: Node
    min_count: int
    max_count: int


type Node = Phrase | TokenClass | Concatenation | Alternation | Repetition


@dataclass(frozen=True)
class Pattern:
    """`target` matches the span. `before` and `after` match its context, and are None where there is none."""

    target: Node
    before: Node | None = None
    after: Node | None = None


def parse_pattern(source: str, class_names: Collection[str], max_step_count: int = MAX_STEP_COUNT) -> Pattern:
    """Parse `source`, which may use `class_names`. Raise `UserError` if it is invalid or exceeds `max_step_count`."""
    parser = _Parser(source, class_names)
    pattern = parser.parse_pattern()
    if sum(_count_steps(node) for node in (pattern.before, pattern.target, pattern.after) if node) > max_step_count:
        raise parser.build_error(f"it has more than {max_step_count} words and classes, counting each repetition")
    if _can_be_empty(pattern.target):
        raise parser.build_error("the span must have at least one token that is not optional")
    return pattern


def parse_phrase(text: str) -> Phrase:
    """Return `text` as a phrase, which is a prefix if it ends with `*` after a letter or digit."""
    is_prefix = text.endswith("*") and text[-2:-1].isalnum()
    return Phrase(text[:-1] if is_prefix else text, is_prefix)


class _Parser:
    def __init__(self, source: str, class_names: Collection[str]) -> None:
        self._source, self._class_names = source, class_names
        self._stack = ["", *reversed(_LEXEME.findall(source))]  # the next lexeme is last; "" is the end

    def build_error(self, cause: str) -> UserError:
        return UserError(f"Invalid pattern {self._source[:80]!r}: {cause}.")

    def parse_pattern(self) -> Pattern:
        if "[" not in self._stack:
            pattern = Pattern(self._parse_alternation(0))
        else:
            before = self._parse_concatenation(0) if self._stack[-1] != "[" else None
            self._consume("[")
            target = self._parse_alternation(0)
            self._consume("]")
            pattern = Pattern(target, before, self._parse_concatenation(0) if self._stack[-1] else None)
        self._consume("")
        return pattern

    def _consume(self, expected: str) -> None:
        if (lexeme := self._stack.pop()) != expected:
            raise self.build_error(f"expected {_describe_lexeme(expected)}, not {_describe_lexeme(lexeme)}")

    def _parse_alternation(self, depth: int) -> Node:
        if depth > MAX_GROUP_DEPTH:
            raise self.build_error(f"its parentheses are nested more than {MAX_GROUP_DEPTH} deep")
        items = [self._parse_concatenation(depth)]
        while self._stack[-1] == "|":
            self._stack.pop()
            items.append(self._parse_concatenation(depth))
        return items[0] if len(items) == 1 else Alternation(tuple(items))

    def _parse_concatenation(self, depth: int) -> Node:
        items = [self._parse_repetition(depth)]
        while self._stack[-1] not in ("", "|", ")", "[", "]"):
            items.append(self._parse_repetition(depth))
        return items[0] if len(items) == 1 else Concatenation(tuple(items))

    def _parse_repetition(self, depth: int) -> Node:
        item = self._parse_atom(depth)
        if self._stack[-1] in ("?", "+"):
            return Repetition(item, *{"?": (0, 1), "+": (1, MAX_REPEAT_COUNT)}[self._stack.pop()])
        if not self._stack[-1].startswith("{"):
            return item
        match = _REPEAT.fullmatch(self._stack.pop())
        min_count, max_count = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not max(min_count, 1) <= max_count <= MAX_REPEAT_COUNT:
            raise self.build_error(f"a repetition looks like {{2}} or {{0,3}}, with a maximum of {MAX_REPEAT_COUNT}")
        return Repetition(item, min_count, max_count)

    def _parse_atom(self, depth: int) -> Node:
        lexeme = self._stack.pop()
        if lexeme == "(":
            group = self._parse_alternation(depth + 1)
            self._consume(")")
            return group
        if not lexeme or lexeme in _OPERATORS or lexeme.startswith(("{", "*")):
            hint = ". Put literal punctuation in double quotes" if lexeme else ""
            raise self.build_error(f"expected a word, a <class> or '(', not {_describe_lexeme(lexeme)}{hint}")
        if lexeme.startswith("<"):
            if lexeme[1:-1] not in self._class_names:
                choices = " ".join(f"<{name}>" for name in self._class_names)
                raise self.build_error(f"there is no class {lexeme[:40]}. The classes are {choices}")
            return TokenClass(lexeme[1:-1])
        if lexeme.startswith('"'):
            return Phrase(lexeme[1:-1])
        if "\\" in lexeme or "*" in parse_phrase(lexeme).text:
            raise self.build_error(f"{lexeme[:40]!r} is regular expression syntax. Use <number>, <any> or a final *")
        return parse_phrase(lexeme)


def _describe_lexeme(lexeme: str) -> str:
    return repr(lexeme[:40]) if lexeme else "the end of the pattern"


def _count_steps(node: Node) -> int:
    match node:
        case Concatenation(items) | Alternation(items):
            return sum(map(_count_steps, items))
        case Repetition(item, _, max_count):
            return max_count * _count_steps(item)
    return 1


def _can_be_empty(node: Node) -> bool:
    match node:
        case Concatenation(items):
            return all(map(_can_be_empty, items))
        case Alternation(items):
            return any(map(_can_be_empty, items))
        case Repetition(item, min_count, _):
            return min_count == 0 or _can_be_empty(item)
    return False
