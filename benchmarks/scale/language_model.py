"""Times clinreview's share of the language model features. The model is a local stand-in that answers at once."""

from uuid import uuid4

from benchmarks.scale.runner import ScenarioRunner
from tests.support.llm_server import Request, build_quoting_responder

_quote_spans = build_quoting_responder(fever="problem", pain="problem", biopsy="test")


def build_reply(request: Request) -> object:
    """Return the stand-in's answer to `request`, which asks for a second opinion or for a note's spans."""
    if "proposed_change" in request.note:
        return {"reason": "The passage supports it.", "answer": "accept"}
    return _quote_spans(request)


def measure_llm(runner: ScenarioRunner) -> None:
    """Time prompts, a trial, a run on a tenth of the notes, and second opinions on one page of findings."""
    host = runner.time_get("llm/", "second-opinions/")["host"]
    runner.parameters["number"] = 0
    prompt = runner.time_get("llm/prompts/{number}/")
    number = runner.time_request("POST", "llm/prompts/", prompt)["number"]
    runner.time_request("PUT", "llm/active-prompt/", {"number": number})
    runner.time_request("POST", "llm/preview/", {"prompt": prompt})
    runner.time_job("llm/trials/", {"prompts": [number]})
    runner.parameters |= {"number": number, "name": f"set-{uuid4().hex[:8]}"}
    runner.time_get("llm/trials/?prompt={number}")
    runner.call("POST", "sets/", json={"name": runner.parameters["name"], "size": runner.site.size // 10})
    runner.time_job("llm/runs/", {"note_set": runner.parameters["name"]})
    runner.call("DELETE", "sets/{name}/")
    runner.time_request("DELETE", "llm/cache/")
    finding_ids = [finding["id"] for finding in runner.call("GET", "findings/?page_size=20")["results"]]
    runner.time_job("second-opinions/", {"findings": finding_ids, "host": host})
