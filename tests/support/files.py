"""Writes small corpora to disk and imports them."""

import json
import zipfile

from nlp_engine import formats


def write_files(directory, files):
    """Write `files`, a mapping of names to text or bytes. Return the file if there is only one, else `directory`."""
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return directory / next(iter(files)) if len(files) == 1 else directory


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def encode_json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read_files(directory, files, format=None, **options):
    return formats.read(write_files(directory, files), format, formats.Options(**options))


def count_losses(report):
    return {kind: group.count for kind, group in report.losses.items()}


def list_quotes(document):
    return [span.quote(document.text) for span in document.spans]
