"""Derives note names from file names."""

from collections import Counter
from collections.abc import Sequence

from nlp_engine.io.files import File

DIRECTORY_KEY = "folder"  # the metadata key for the directory of a note's file


class NoteNames:
    """Names each note after its file, and also after its directory if several of `files` have the same stem."""

    def __init__(self, files: Sequence[File]) -> None:
        stem_counts = Counter(file.stem for file in files)
        self._repeated_stems = {stem for stem, count in stem_counts.items() if count > 1}
        path_counts = Counter((file.directory, file.stem) for file in files if file.stem in self._repeated_stems)
        self._repeated_paths = {path for path, count in path_counts.items() if count > 1}

    def get_name(self, file: File) -> str:
        """Return the name of the note in `file`. It includes the suffix if only that distinguishes two files."""
        if file.stem not in self._repeated_stems:
            return file.stem
        if file.suffix != ".txt" and (file.directory, file.stem) in self._repeated_paths:
            return file.name
        return f"{file.directory}/{file.stem}" if file.directory else file.stem

    @staticmethod
    def get_meta(file: File) -> dict[str, str]:
        return {DIRECTORY_KEY: file.directory} if file.directory else {}
