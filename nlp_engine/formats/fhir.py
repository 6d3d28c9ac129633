"""Reads FHIR DocumentReference and DiagnosticReport resources: alone, in a Bundle or as NDJSON. No URL is fetched."""

import base64
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from nlp_engine.formats.core import json_records
from nlp_engine.formats.core.note_builder import NoteBuilder
from nlp_engine.formats.core.read_context import Entry, ReadContext
from nlp_engine.formats.letters import extract_text
from nlp_engine.io.files import File, InputError, validate_encoding
from nlp_engine.io.spool import KeyedSpool, Spool

_DOCUMENT, _REPORT = _NOTE_TYPES = ("DocumentReference", "DiagnosticReport")
_MAX_BUNDLE_DEPTH = 3
_RESOURCE_URL = re.compile(r"(?:.*/)?([A-Z][A-Za-z]+/[^/?]+?)(?:/_history/[^/]+)?")
_CONDITIONAL_REFERENCE = re.compile(r".*\?identifier=([^&]+)")
_FORMATS_BY_MEDIA_TYPE = {  # in order of preference
    "text/plain": "txt",
    "text/markdown": "txt",
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "text/rtf": "rtf",
    "application/rtf": "rtf",
    "application/pdf": "pdf",
}


class Element(Struct, rename="camel"):
    """The base of FHIR's types, whose keys are in camel case."""


class Attachment(Element):
    """An attachment, or the content of a Binary resource."""

    content_type: str = ""
    data: str | None = None
    url: str = ""


class Content(Element):
    attachment: Attachment


class Identifier(Element):
    system: str = ""
    value: str = ""

    @property
    def token(self) -> str:
        """The identifier in FHIR's search syntax."""
        return f"{self.system}|{self.value}" if self.system else self.value


class Reference(Element):
    reference: str = ""
    identifier: Identifier | None = None


class Coding(Element):
    code: str = ""
    display: str = ""


class Concept(Element):
    coding: list[Coding] = []


class DocumentContext(Element):
    encounter: list[Reference] | Reference = []


class Resource(Element):
    """The fields of either type of note."""

    resource_type: str
    id: str = ""
    status: str = ""
    date: str = ""
    issued: str = ""
    type: Concept | None = None
    code: Concept | None = None
    subject: Reference | None = None
    context: DocumentContext | list[Reference] | None = None  # a list since R5
    encounter: Reference | None = None
    content: list[Content] = []
    presented_form: list[Attachment] = []
    contained: list[dict[str, Any]] = []

    @property
    def attachments(self) -> list[Attachment]:
        return [*(content.attachment for content in self.content), *self.presented_form]


def read(context: ReadContext) -> Iterator[Entry]:
    reader = _Reader(context)
    for file in context.select_files(*json_records.SUFFIXES):
        with context.catch_errors(file.name, "Files not read in full"):
            is_bundle = re.match(r'\s*\{\s*"resourceType"\s*:\s*"Bundle"', file.read_head(200))
            yield from json_records.read_records(
                context, [file], reader.read_resource, "entry.item" if is_bundle else ""
            )
    yield from reader.read_deferred_notes()


class _Reader:
    """Reads the resources of one import. A note that refers to other resources is deferred until all are read."""

    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self._binaries = KeyedSpool(Attachment)
        self._deferred_notes = Spool(tuple[Resource, str])
        self._aliases: dict[str, str] = {}  # from a full URL or a patient's identifier to `Type/id`
        self._document_ids: set[str] = set()

    def read_resource(self, value: Any, location: str, depth: int = 0) -> Iterator[Entry]:
        """Yield the notes in `value`, which is a resource or a Bundle's entry."""
        entry = msgspec.convert(value, dict[str, Any])
        resource = msgspec.convert(entry.get("resource", entry), dict[str, Any])
        resource_type, report = resource.get("resourceType"), self._context.report
        if resource_type is None:
            raise InputError(location, 'it has no "resourceType"')
        if resource_type == "Bundle" and depth < _MAX_BUNDLE_DEPTH:
            for number, inner_entry in enumerate(msgspec.convert(resource.get("entry", []), list), 1):
                with self._context.catch_errors(inner_location := f"{location} entry {number}"):
                    yield from self.read_resource(inner_entry, inner_location, depth + 1)
        elif resource_type not in _NOTE_TYPES or (resource_type == _REPORT and not resource.get("presentedForm")):
            self._index_resource(resource, str(entry.get("fullUrl", "")))
            if resource_type != "Binary":
                report.add_remark("Resources that are not notes", location, str(resource_type))
        elif "entered-in-error" in (resource.get("status"), resource.get("docStatus")):
            report.add_remark("Notes entered in error, passed over", location)
        else:
            yield from self._read_or_defer(msgspec.convert(resource, Resource), location)

    def read_deferred_notes(self) -> Iterator[Entry]:
        for resource, location in self._deferred_notes:
            with self._context.catch_errors(location):
                yield from self._read_note(resource, location)

    def _index_resource(self, resource: dict[str, Any], full_url: str) -> None:
        """Record a Binary's content, or the other names of a Patient or an Encounter."""
        resource_type = resource["resourceType"]
        if resource_type not in ("Binary", "Patient", "Encounter"):
            return
        key = f"{resource_type}/{resource['id']}" if "id" in resource else full_url
        if full_url:
            self._aliases[full_url] = key
        if resource_type == "Binary":
            content = resource | {"data": resource.get("data", resource.get("content"))}  # `content` before R4
            self._binaries.add(key, msgspec.convert(content, Attachment))
        elif resource_type == "Patient" and key:
            for identifier in msgspec.convert(resource.get("identifier", []), list[Identifier]):
                self._aliases[identifier.token] = key

    def _read_or_defer(self, resource: Resource, location: str) -> Iterator[Entry]:
        subject = resource.subject or Reference()
        has_literal_subject = _RESOURCE_URL.fullmatch(subject.reference) is not None
        if has_literal_subject and subject.identifier:
            self._aliases.setdefault(subject.identifier.token, self._resolve_reference(subject))
        if resource.resource_type == _DOCUMENT:
            self._document_ids.add(resource.id)
            has_inline_data = all(attachment.data is not None for attachment in resource.attachments)
            if has_inline_data and (has_literal_subject or resource.subject is None):
                yield from self._read_note(resource, location)
                return
        self._deferred_notes.add((resource, location))

    def _read_note(self, resource: Resource, location: str) -> Iterator[Entry]:
        """Yield a note for each distinct attachment of `resource`."""
        texts, meta = self._extract_texts(resource, location), self._build_meta(resource)
        name = resource.id or self._context.generate_name(texts[0])
        # An ID is unique only within its resource type.
        if resource.resource_type == _REPORT and (
            name in self._document_ids or self._context.known_text(name) not in (None, texts[0])
        ):
            name = f"{_REPORT}/{name}"
        for number, text in enumerate(texts, 1):
            yield NoteBuilder(self._context, name if number == 1 else f"{name}#{number}", text, location, meta).build(
                ()
            )

    def _build_meta(self, resource: Resource) -> dict[str, str]:
        coding = next(iter((resource.type or resource.code or Concept()).coding), Coding())
        encounters = resource.context.encounter if isinstance(resource.context, DocumentContext) else resource.context
        encounter = next(iter(encounters), None) if isinstance(encounters, list) else encounters
        meta = {
            "date": resource.date or resource.issued,
            "type": coding.display or coding.code,
            "type_code": coding.code,
            "patient": self._resolve_reference(resource.subject or Reference()),
            "encounter": self._resolve_reference(resource.encounter or encounter or Reference()),
            "status": resource.status,
        }
        return {key: value for key, value in meta.items() if value}

    def _resolve_reference(self, reference: Reference) -> str:
        """Return `Type/id` for any spelling of `reference`, or its identifier if the import has no such resource."""
        key = reference.reference or (reference.identifier.token if reference.identifier else "")
        if match := _CONDITIONAL_REFERENCE.fullmatch(key):
            key = unquote(match[1])
        elif reference.reference and key not in self._aliases and (match := _RESOURCE_URL.fullmatch(key)):
            return match[1]
        return self._aliases.get(key, key) if key else ""

    def _extract_texts(self, resource: Resource, location: str) -> list[str]:
        """Return the texts of the attachments, without those that repeat one in another media type."""
        attachments = [self._load_attachment(resource, attachment) for attachment in resource.attachments]
        preferences = {media_type: rank for rank, media_type in enumerate(_FORMATS_BY_MEDIA_TYPE)}
        attachments.sort(key=lambda attachment: preferences.get(_parse_content_type(attachment)[0], len(preferences)))
        texts: dict[str, str] = {}  # to the media type
        errors = []
        for attachment in attachments:
            try:
                text = self._decode_attachment(attachment, location)
            except InputError as error:
                errors.append(error)
                continue
            media_type = _parse_content_type(attachment)[0]
            if any(other_type != media_type and _is_rendition(text, other) for other, other_type in texts.items()):
                self._context.report.add_remark("Attachments that repeat another in a different format", location)
            else:
                texts[text] = media_type
        if not texts:
            raise errors[0] if errors else InputError(location, "it has no attachment")
        for failure in errors:
            self._context.report.add_loss("Attachments not read", location, failure.cause)
        return list(texts)

    def _load_attachment(self, resource: Resource, attachment: Attachment) -> Attachment:
        """Return `attachment` with the data of the Binary that its URL names, if the import has it."""
        if attachment.data is not None:
            return attachment
        contained = [item for item in resource.contained if f"#{item.get('id')}" == attachment.url]
        binaries = msgspec.convert(contained, list[Attachment]) or self._binaries.get(
            self._resolve_reference(Reference(attachment.url))
        )
        if not binaries:
            return attachment
        return Attachment(binaries[0].content_type or attachment.content_type, binaries[0].data)

    def _decode_attachment(self, attachment: Attachment, location: str) -> str:
        media_type, charset = _parse_content_type(attachment)
        if attachment.data is None:
            raise InputError(location, "its attachment is at an address, which is never fetched; include the Binary")
        if media_type not in _FORMATS_BY_MEDIA_TYPE:
            raise InputError(location, f"its attachment is {media_type}, not plain text, HTML, DOCX, RTF or PDF")
        try:
            validate_encoding(charset)
            content = base64.b64decode("".join(attachment.data.split()), validate=True)
        except ValueError as error:
            raise InputError(
                location, f"its attachment is not base64 of {attachment.content_type or media_type}"
            ) from error
        file = File.from_bytes(location, content, charset or self._context.options.encoding)
        return extract_text(file, _FORMATS_BY_MEDIA_TYPE[media_type], self._context.report)


def _parse_content_type(attachment: Attachment) -> tuple[str, str]:
    """Return the media type of `attachment`, by default text/plain, and its charset, which may be empty."""
    media_type = attachment.content_type.partition(";")[0].strip().lower()
    charset = re.search(r'charset="?([\w-]+)', attachment.content_type, re.IGNORECASE)
    return media_type or "text/plain", charset[1] if charset else ""


def _is_rendition(text: str, original: str) -> bool:
    """Return whether `text` has nearly all the words of `original`, and few others, such as a letterhead's."""
    words, original_words = set(text.split()), set(original.split())
    shared_count = len(words & original_words)
    return shared_count >= 0.9 * len(original_words) and shared_count >= 0.5 * len(words)
