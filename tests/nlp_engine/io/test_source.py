import gzip
import io
import tarfile

import pytest

from nlp_engine import formats
from nlp_engine.errors import UserError
from nlp_engine.io import limits
from tests.support.files import count_losses, read_files, write_files, write_zip


def test_archive_members_with_escaping_paths_are_skipped(tmp_path):
    files = {"../out.txt": "x", "/abs.txt": "x", "c/ok.txt": "x", "__MACOSX/c/._ok.txt": "x", "c/.DS_Store": "x"}
    corpus = formats.read(write_zip(tmp_path / "c.zip", files))
    assert ([note.name for note in corpus.documents()], count_losses(corpus.report)) == (["ok"], {"Files not read": 2})
    assert [path.name for path in tmp_path.iterdir()] == ["c.zip"]


def test_tar_links_are_reported_and_not_followed(tmp_path):
    with tarfile.open(tmp_path / "c.tar.gz", "w:gz") as archive:
        note, link = tarfile.TarInfo("./a.txt"), tarfile.TarInfo("b.txt")
        note.size, link.type, link.linkname = 1, tarfile.SYMTYPE, str(write_files(tmp_path, {"private": "x"}))
        archive.addfile(note, io.BytesIO(b"x"))
        archive.addfile(link)
    corpus = formats.read(tmp_path / "c.tar.gz")
    assert ([note.name for note in corpus.documents()], count_losses(corpus.report)) == (["a"], {"Files not read": 1})


def test_archive_past_the_expansion_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 1000)
    filler = b"0" * 2_000_000
    for path in (
        write_zip(tmp_path / "c.zip", {"a.txt": filler}),
        write_files(tmp_path, {"a.txt.gz": gzip.compress(filler)}),
    ):
        with pytest.raises(UserError, match="expands to more than the limit"):
            formats.read(path)


def test_archive_nesting_is_limited_to_three_levels(tmp_path):
    path = write_files(tmp_path, {"a.txt": "x"})
    for depth in range(4):
        assert [note.name for note in formats.read(path).documents()] == ["a"]
        path = write_zip(tmp_path / f"{depth}.zip", {path.name: path.read_bytes()})
    with pytest.raises(UserError, match="nested 3 deep"):
        formats.read(path)


@pytest.mark.parametrize("name", ["c.zip", "c.tar", "c.txt.gz", "c.xlsx"])
def test_damaged_archive_raises_a_clear_error(tmp_path, name):
    with pytest.raises(UserError, match=r"damaged|cannot be read"):
        read_files(tmp_path, {name: "not an archive"})


def test_undecodable_file_name_does_not_stop_the_import(tmp_path):
    corpus = read_files(tmp_path, {"caf\udce9.xml": '<root><doc id="1"><text>a</text></doc></root>'})
    assert [note.name for note in corpus.documents()] == ["1"]
