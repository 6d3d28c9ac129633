from typing import Annotated, Any, Literal

import msgspec
import pytest
from msgspec import Meta, Struct

from nlp_engine.decode_errors import describe_decode_error
from nlp_engine.errors import UserError


class Add(Struct, tag_field="op", tag="add", forbid_unknown_fields=True):
    range: tuple[int, int]

    def __post_init__(self):
        if self.range[0] > self.range[1]:
            raise UserError("The range ends before it starts.")


class Remove(Struct, tag_field="op", tag="remove"):
    id: Annotated[str, Meta(min_length=1, max_length=5)]


class Request(Struct):
    folds: Annotated[int, Meta(ge=2, le=50)] | None = None
    rate: Annotated[float, Meta(gt=0, lt=1)] = 0.5
    method: Literal["crf", "svm"] = "crf"
    edits: Annotated[list[Add | Remove], Meta(max_length=2)] = []
    tasks: dict[Literal["links"], bool] = {}
    code: Annotated[str, Meta(pattern="^[A-Z]$", description="one capital letter")] = "A"


def describe_failure(content, *described_type):
    with pytest.raises(msgspec.DecodeError) as caught:
        msgspec.json.decode(content, type=Request)
    return describe_decode_error(caught.value, *described_type)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"folds": 51}', '"folds" must be a whole number from 2 to 50'),
        ('{"folds": "many"}', '"folds" must be a whole number from 2 to 50'),
        ('{"rate": 1}', '"rate" must be a number that is greater than 0 and less than 1'),
        ('{"rate": 1e999}', '"rate" is too large a number'),
        ('{"method": "Ann Lee"}', '"method" must be "crf" or "svm"'),
        ('{"edits": [{"op": "move"}]}', '"edits[0].op" must be "add" or "remove"'),
        ('{"edits": [{"op": "remove"}]}', '"edits[0]" has no "id"'),
        ('{"edits": [{"op": "remove", "id": ""}]}', '"edits[0].id" must be text of 1 to 5 characters'),
        ('{"edits": [{"op": "add", "range": [1]}]}', '"edits[0].range" must be a list of 2 items'),
        ('{"edits": [{"op": "add", "range": [1, "2"]}]}', '"edits[0].range[1]" must be a whole number'),
        ('{"edits": [{"op": "add", "range": [2, 1]}]}', 'in "edits[0]": The range ends before it starts'),
        ('{"edits": [{"op": "add", "x": 1}]}', '"edits[0]" has an unknown field "x"; its fields are range, op, id'),
        ('{"edits": 3}', '"edits" must be a list of at most 2 items'),
        ('{"tasks": {"links": 1}}', '"tasks.*" must be true or false'),
        ('{"tasks": {"spans": true}}', 'each name in "tasks" must be "links"'),
        ('{"code": "ab"}', '"code" must be one capital letter'),
        ("[]", "it must be an object of names and values"),
        ('{"folds": x}', "it is not valid JSON at byte 10"),
        ('{"folds": ', "it is not complete JSON"),
    ],
)
def test_it_names_the_field_and_its_permitted_values(content, expected):
    assert describe_failure(content, Request) == expected


def test_without_the_target_type_it_names_the_json_type():
    assert describe_failure('{"folds": "many"}', Any) == '"folds" must be a whole number'
    assert describe_failure('{"method": "cnn"}') == '"method" has a value that is not permitted'
