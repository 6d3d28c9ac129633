"""Exports to a real Label Studio, and imports its export back. Exits with status 1 if anything differs.

python -m benchmarks.label_studio_round_trip LABEL_STUDIO_VENV
"""

import argparse
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks.harness import create_installation, require_shared_path
from benchmarks.serving import run_peer_server
from nlp_engine import formats
from nlp_engine.document import Document

SOURCES = ("corpora/maccrobat/test.zip", "formats/i2b2-2010", "formats/i2b2-2008")
EDGE_CASE_NOTE = {
    "name": "awkward",
    "text": "Feels 🙂 today.\r\nNo fever. Takes aspirin for chest\npain, e\u0301dema.",
    "meta": {"ward": "B"},
    "spans": [
        {
            "id": "T1",
            "start": 19,
            "end": 24,
            "label": "problem",
            "attributes": {"assertion": "absent", "Checked": True},
        },
        {"id": "T2", "start": 32, "end": 39, "label": "treatment", "remarks": ["Dose not given"]},
        {"id": "T3", "start": 44, "end": 54, "label": "problem"},
        {"id": "T4", "start": 44, "end": 49, "label": "Body site"},
    ],
    "relations": [{"head": "T2", "tail": "T3", "label": "TrAP"}],
    "labels": {"Gout.textual": "U"},
    "done": [],
}


def strip_relation_ids(document: Document) -> Document:
    """Return `document` with constant relation IDs, because Label Studio does not store them."""
    return replace(document, relations=tuple(replace(relation, id="R") for relation in document.relations))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("venv", type=Path)
    venv = parser.parse_args().venv
    with create_installation() as app, run_peer_server("LabelStudio", venv, []) as (peer, user):

        def export_project(project: str, format_name: str) -> Path:
            path = app.home / f"{project}-{format_name}{formats.FORMATS[format_name].suffix}"
            app.run("export", "--project", project, "--format", format_name, "--out", path)
            return path

        (edge_case_path := app.home / "edge-cases.jsonl").write_bytes(
            msgspec.json.encode(EDGE_CASE_NOTE) + b'\n{"name": "bare", "text": "Seen."}'
        )
        for source in (*map(require_shared_path, SOURCES), edge_case_path):
            app.run("import", source, "--project", "original")
        project_settings = {
            "title": "Round trip",
            "label_config": export_project("original", "label-studio-config").read_text("utf-8"),
        }
        project = peer.call(user, "POST", "/api/projects/", json=project_settings).json()["id"]
        peer.load(user, project, export_project("original", "label-studio").read_bytes())
        response = peer.call(user, "GET", f"/api/projects/{project}/export?exportType=JSON&download_all_tasks=true")
        (returned_path := app.home / "returned.json").write_bytes(response.content)
        print(app.run("import", returned_path, "--project", "back").result, end="")
        before, after = (
            {
                document.name: strip_relation_ids(document)
                for document in formats.read(export_project(name, "jsonl")).documents()
            }
            for name in ("original", "back")
        )
    if differing := sorted(name for name in before | after if before.get(name) != after.get(name)):
        raise SystemExit(f"These notes differ: {', '.join(differing)}")
    print(f"All {len(before)} notes came back the same.")


if __name__ == "__main__":
    main()
