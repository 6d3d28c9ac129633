"""Lists the files of an import: one file, a directory or an archive. No archive member's name is used as a path."""

import gzip
import posixpath
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from nlp_engine.errors import UserError
from nlp_engine.io import limits
from nlp_engine.io.files import File, InputError
from nlp_engine.io.report import Report
from nlp_engine.io.temp_storage import TempStorage

_SYSTEM_FILE = re.compile(r"(^|/)(\.[^./]|~\$|__MACOSX/|Thumbs\.db$|desktop\.ini$)")
_ESCAPING_PATH = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz")
_ANAFORA_ENDINGS = (".completed.xml", ".inprogress.xml")
_ARCHIVE_ERRORS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, gzip.BadGzipFile, NotImplementedError)


@contextmanager
def open_source(path: Path, encoding: str, report: Report) -> Iterator[list[File]]:
    """Yield the files at `path`, sorted by name and without their common directory. An empty `encoding` is detected."""
    with ExitStack() as stack:
        disk_files = _list_disk_files(path, encoding)
        unpacker = _Unpacker(stack, report, sum(file.size for file in disk_files))
        files = sorted(unpacker.expand_archives(disk_files), key=lambda file: file.name)
        if not files:
            raise UserError(f"{path.name} holds no files that can be read.\n{report.describe()}".strip())
        common_directory = posixpath.commonpath([file.directory for file in files])
        prefix_length = len(common_directory) + bool(common_directory)
        for file in files:
            file.name = file.name[prefix_length:]
        yield files


def validate_expansion(name: str, packed_size: int, expanded_size: int) -> None:
    """Raise `InputError` if `expanded_size` exceeds the absolute limit, or the limit relative to `packed_size`."""
    if expanded_size > limits.MAX_ARCHIVE_BYTES or expanded_size > max(
        limits.MAX_RECORD_BYTES, packed_size * limits.MAX_ARCHIVE_RATIO
    ):
        raise InputError(
            name,
            f"it expands to more than the limit of {limits.MAX_ARCHIVE_BYTES // limits.MB} MB "
            f"or {limits.MAX_ARCHIVE_RATIO} times its size",
        )


def validate_zip_size(file: File, stream: IO[bytes], *, is_read_whole: bool = False) -> None:
    """Raise `InputError` if the Office `file`, open as `stream`, expands past the limits.

    With `is_read_whole`, the limit is that of a file that is loaded into memory.
    """
    expanded_size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
    validate_expansion(file.name, file.size, expanded_size)
    if is_read_whole and expanded_size > limits.MAX_RECORD_BYTES:
        raise InputError(file.name, f"it expands to more than the limit of {limits.MAX_RECORD_BYTES // limits.MB} MB")


def _list_disk_files(path: Path, encoding: str) -> list[File]:
    """Return the files in the directory `path`, or the file `path` with the companion files that its format needs."""
    if path.is_dir():
        paths_and_names = ((item, item.relative_to(path).as_posix()) for item in path.rglob("*"))
        return [
            File.from_path(item, name, encoding)
            for item, name in paths_and_names
            if _is_user_file(name) and item.is_file()
        ]
    if not path.exists():
        raise UserError(f"There is no file or folder {path}.")
    companions = {
        ".ann": [f"{path.stem}.txt", f"{path.stem}.TXT"],
        ".a1": [f"{path.stem}.txt"],
        ".txt": [f"{path.stem}.ann", f"{path.stem}.a1", f"{path.stem}.a2"],
        ".xml": [path.name.partition(".")[0], f"{path.name.partition('.')[0]}.txt"]
        * path.name.endswith(_ANAFORA_ENDINGS),
        ".xmi": ["TypeSystem.xml"],
    }.get(path.suffix.lower(), [])
    companion_paths = [path.with_name(name) for name in companions if path.with_name(name).is_file()]
    return [
        File.from_path(item, encoding=encoding)
        for item in (path, *(companion_paths if path.suffix == ".txt" else companion_paths[:1]))
    ]


def _is_user_file(name: str) -> bool:
    return not _SYSTEM_FILE.search(name)


class _Unpacker:
    """Expands archives, and enforces the limits on their total size and file count."""

    def __init__(self, stack: ExitStack, report: Report, packed_size: int) -> None:
        self._stack, self._report, self._packed_size = stack, report, packed_size
        self._expanded_size = self._file_count = 0
        self._storage: TempStorage | None = None

    def expand_archives(self, files: Iterable[File], depth: int = 0) -> Iterator[File]:
        """Yield `files`, with each archive replaced by its members."""
        for file in files:
            if file.suffix not in _ARCHIVE_SUFFIXES:
                yield file
                continue
            if depth >= limits.MAX_ARCHIVE_DEPTH:
                raise InputError(file.name, f"archives may be nested {limits.MAX_ARCHIVE_DEPTH} deep at most")
            try:
                members = list(self._iter_members(file, is_nested=depth > 0))
            except (*_ARCHIVE_ERRORS, ValueError) as error:
                if isinstance(error, UserError):
                    raise
                raise InputError(file.name, f"the archive is damaged or incomplete ({error})") from error
            yield from self.expand_archives(members, depth + 1)

    def _iter_members(self, archive: File, *, is_nested: bool) -> Iterator[File]:
        if archive.suffix == ".zip":
            yield from self._iter_zip_members(archive, is_nested=is_nested)
        elif archive.name.lower().endswith((".tar", ".tgz", ".tar.gz")):
            yield from self._iter_tar_members(archive)
        else:
            with archive.open() as stream, gzip.open(stream) as uncompressed:
                yield self._copy_to_storage(archive, archive.name[:-3], uncompressed)  # type: ignore[arg-type]

    def _iter_zip_members(self, archive: File, *, is_nested: bool) -> Iterator[File]:
        """Yield the members of `archive`. Those of a nested zip are copied, since thousands cannot stay open."""
        with ExitStack() as inner_stack:
            stack = inner_stack if is_nested else self._stack
            zip_file = stack.enter_context(zipfile.ZipFile(stack.enter_context(archive.open())))
            for member in zip_file.infolist():
                if member.filename.endswith("/") or not (name := self._build_member_name(archive, member.filename)):
                    continue
                if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError(archive.name, "it is encrypted or packed in an unusual way. Unpack it first")
                if is_nested:
                    with zip_file.open(member) as stream:
                        yield self._copy_to_storage(archive, name, stream)
                else:
                    self._add_expanded_bytes(archive, member.file_size)
                    yield File(name, member.file_size, partial(zip_file.open, member), archive.known_encoding)

    def _iter_tar_members(self, archive: File) -> Iterator[File]:
        uncompressed = archive
        if archive.suffix != ".tar":
            with archive.open() as stream, gzip.open(stream) as unzipped:
                uncompressed = self._copy_to_storage(archive, archive.name, unzipped)  # type: ignore[arg-type]
        tar = self._stack.enter_context(tarfile.open(fileobj=self._stack.enter_context(uncompressed.open()), mode="r:"))  # noqa: SIM115
        for member in tar:
            if member.isdir() or not (name := self._build_member_name(archive, member.name)):
                continue
            if member.isfile() and not member.issparse():
                yield File(name, member.size, partial(tar.extractfile, member), archive.known_encoding)  # type: ignore[arg-type]
            else:
                self._report.add_loss("Files not read", name, "it is a link or a device, not a file")

    def _build_member_name(self, archive: File, member: str) -> str:
        """Return the name of `member` within the import, or an empty string if it must be skipped."""
        self._file_count += 1
        if self._file_count > limits.MAX_ARCHIVE_FILE_COUNT:
            raise InputError(archive.name, f"an archive may hold {limits.MAX_ARCHIVE_FILE_COUNT} files at most")
        member = posixpath.normpath(member.replace("\\", "/").encode(errors="replace").decode())
        if _ESCAPING_PATH.search(member):
            self._report.add_loss("Files not read", archive.name, f"the name {member} points outside the archive")
            return ""
        return f"{archive.name[: -len(archive.suffix)]}/{member}" if member and _is_user_file(member) else ""

    def _copy_to_storage(self, archive: File, name: str, stream: IO[bytes]) -> File:
        self._storage = self._storage or self._stack.enter_context(closing(TempStorage()))
        start = self._storage.size
        while chunk := stream.read(limits.MB):
            self._add_expanded_bytes(archive, len(chunk))
            self._storage.append(chunk)
        size = self._storage.size - start
        return File(name, size, partial(self._storage.open_range, start, size), archive.known_encoding)

    def _add_expanded_bytes(self, archive: File, size: int) -> None:
        self._expanded_size += size
        validate_expansion(archive.name, self._packed_size, self._expanded_size)
