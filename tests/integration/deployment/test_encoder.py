"""Runs an encoder in a real server, whose web process must never load PyTorch."""

import shutil

import psutil

from tests.support.encoders import write_tiny_encoder
from tests.support.installation import Installation
from tests.support.markup import parse_markup
from tests.support.processes import wait_until

DRUGS = ["zorbexol", "quillamol", "dravenol", "fentrixol", "morbitol", "plexorol"]
NOTES = [parse_markup(f"Day {day}. Gave [{drug}|Drug] at noon.", f"n{day}") for day, drug in enumerate(DRUGS * 2)]


def has_loaded_pytorch(process):
    return any("libtorch" in region.path for region in process.memory_maps())


def test_a_restored_encoder_annotates_without_its_base_model_and_the_web_process_never_loads_pytorch(tmp_path):
    encoder = write_tiny_encoder(tmp_path / "tiny", [note.text for note in NOTES])
    site = Installation(tmp_path / "home", CLINREVIEW_ENCODERS=f"other/name, {encoder}")
    api = site.load([*NOTES, parse_markup("Gave morbitol twice.", "open").strip_annotations()])
    with site.run_server() as server:
        web_process = psutil.Process(server.pid)
        assert api.get("train/estimate/", params={"encoder": encoder}).ok
        body = {"method": "transformer", "encoder": encoder, "encoder_weight": 0.25, "epochs": 1}
        assert api.wait_for_job(api.post("train/", json=body).json())["status"] == "done"
        [worker] = filter(has_loaded_pytorch, web_process.children())
        assert "encoder" in worker.cmdline()
        assert not has_loaded_pytorch(web_process)
        site.run("backup", tmp_path / "backup.tar.gz")
    shutil.rmtree(encoder)
    shutil.rmtree(site.home)

    restored = Installation(tmp_path / "restored")
    restored.port = site.port
    restored.run("restore", tmp_path / "backup.tar.gz")
    with restored.run_server(workers=0) as server:
        web_process = psutil.Process(server.pid)
        [result] = api.post("annotate/", json={"texts": ["Day 99. Gave zorbexol at noon."]}).json()["results"]
        assert [(span["start"], span["end"], span["label"]) for span in result["spans"]] == [(13, 21, "Drug")]
        [model] = api.get("models/").json()
        download_url = f"models/{model['id']}/download/"
        for url in (download_url, f"{download_url}?format=huggingface", "pipeline/", "overview/", "recognizers/"):
            assert api.get(url).ok, url
        assert api.get("next-note/").json()["name"] == "open"
        assert not has_loaded_pytorch(web_process)
        [child] = filter(has_loaded_pytorch, web_process.children())
        server.kill()
        wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
