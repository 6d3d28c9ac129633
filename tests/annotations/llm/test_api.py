from annotations.corpus.models import AuditEvent, NoteSet
from tests.support.llm_server import build_quoting_responder
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, make_project

API = "/api/projects/ward/llm"
GOLD = [parse_markup(f"A [rash] and [gout], {number}.", f"n{number}") for number in range(14)]


def test_two_prompts_are_compared_on_ten_notes_that_are_not_examples(db, llm_server):
    project = make_project(GOLD)
    NoteSet.objects.create(project=project, name="test", locked=True).notes.add(get_note_id(project, "n0"))
    client = create_client(project, "reviewer")
    prompt = client.get(f"{API}/prompts/0/").json()
    prompt["definitions"]["spans"]["problem"] = "Also joints."
    assert client.post(f"{API}/prompts/", prompt).json() == {"number": 1}

    def respond(request):
        quotes = ["rash", "gout"] if "Also joints." in request.body["messages"][0]["content"] else ["rash"]
        return build_quoting_responder(**dict.fromkeys(quotes, "problem"))(request)

    llm_server.respond = respond
    for numbers in ([0], [1, 0]):
        assert client.post(f"{API}/trials/", {"prompts": numbers}).status_code == 202
        finish_jobs()
    notes = {request.note for request in llm_server.requests}
    examples = {text for request in llm_server.requests for text in request.examples}
    assert (len(llm_server.requests), len(notes), notes & examples) == (20, 10, set())
    assert examples
    assert GOLD[0].text not in notes | examples
    rename = {"kind": "spans", "name": "problem", "to": "finding"}
    create_client(project).post("/api/projects/ward/schema/rename/", rename)
    finish_jobs()
    comparison = client.get(f"{API}/trials/?prompt=1&other=0").json()
    assert [trial["scores"]["concepts"]["recall"] for trial in comparison["trials"]] == [1, 0.5]
    [difference] = comparison["trials"][1]["notes"][0]["differences"]
    assert [difference[key] for key in ("subject", "gold", "predicted")] == ["gout", "finding", None]
    assert client.get(f"{API}/prompts/1/").json()["definitions"]["spans"] == {"finding": "Also joints."}
    assert client.post(f"{API}/prompts/", prompt).status_code == 409


def test_preview_shows_what_a_run_sends_and_sends_nothing(db, llm_server):
    project = make_project([*GOLD[:3], GOLD[3].strip_annotations()])
    client = create_client(project, "reviewer")
    client.post(f"{API}/prompts/", {"instructions": "Be brief."})
    assert client.put(f"{API}/active-prompt/", {"number": 0}).status_code == 200
    preview = client.post(f"{API}/preview/", {"prompt": client.get(f"{API}/prompts/0/").json()}).json()
    assert (preview["note"], llm_server.requests) == ("n3", [])
    assert {event.note for event in AuditEvent.objects.filter(action="viewed")} == {"n3", *preview["examples"]}
    NoteSet.objects.create(project=project, name="new").notes.add(get_note_id(project, "n3"))
    assert client.post(f"{API}/runs/", {"url": "http://127.0.0.1/v1"}).status_code == 400
    client.post(f"{API}/runs/", {"note_set": "new"})
    finish_jobs()
    assert [request.body["messages"] for request in llm_server.requests] == [preview["messages"]]
