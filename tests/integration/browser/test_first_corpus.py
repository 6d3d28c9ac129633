"""The path of docs/first-corpus.md in a browser, from raw notes to a trained model's scores."""

import csv

from playwright.sync_api import expect

from tests.support.editor import press_keys, select_words, wait_until_saved
from tests.support.projects import make_project

# Invented: (text, the present problem, the absent problem).
NOTES = [
    ("He presented with chest pain. No fever.", "chest pain", "fever"),
    ("She reports nausea since Monday and denies vomiting.", "nausea", "vomiting"),
    ("Seen today for cough. There is no wheezing.", "cough", "wheezing"),
    ("Admitted with pneumonia, without sepsis.", "pneumonia", "sepsis"),
    ("Complains of headache at night. Denies dizziness.", "headache", "dizziness"),
    ("A long walk brought on cramps. No swelling was seen.", "cramps", "swelling"),
    ("Known asthma, stable. Negative for rash.", "asthma", "rash"),
    ("Woke up with back pain but no numbness.", "back pain", "numbness"),
    ("Feels wobbly on stairs. She denies falls.", "wobbly", "falls"),
    ("Referred because of anemia. No bleeding so far.", "anemia", "bleeding"),
    ("Still has diarrhea this week; no chills.", "diarrhea", "chills"),
    ("Came in feeling rough after lunch, free of palpitations.", "feeling rough", "palpitations"),
]
API_URL = "/api/projects/clinic/"


def get_spans(page, note_ids, layer):
    """Return the spans of `layer` in the notes `note_ids`, as a dict from (note ID, start, end, label) to assertion."""
    spans = {}
    for note_id in note_ids:
        layer_data = page.request.get(f"{API_URL}notes/{note_id}/").json()["layers"][layer]
        for span in layer_data["spans"]:
            spans[note_id, span["start"], span["end"], span["label"]] = span.get("attributes", {}).get("assertion")
    return spans


def test_scores_of_a_first_model_match_an_independent_count(visit, tmp_path):
    with (tmp_path / "notes.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *((f"n{index:02}", note[0]) for index, note in enumerate(NOTES))])
    page = visit(make_project(), "/")
    page.get_by_role("button", name="New project").click()
    page.get_by_label("Name").fill("clinic")
    page.get_by_role("dialog").locator("[name=schema]").select_option("problems")
    page.get_by_role("button", name="Create").click()
    page.wait_for_url("**/projects/clinic/")

    page.goto("/projects/clinic/import/")
    page.get_by_label("Files", exact=True).set_input_files(tmp_path / "notes.csv")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text(f"Imported {len(NOTES)} notes")).to_be_visible()

    page.goto("/projects/clinic/")
    page.get_by_role("button", name="Predict", exact=True).first.click()
    expect(page.get_by_role("button", name="Copy to gold")).to_be_visible()

    note_ids = [note["id"] for note in page.request.get(f"{API_URL}notes/").json()["results"]]
    page.goto(f"/projects/clinic/notes/{note_ids[0]}/")
    for text, present, absent in NOTES:
        expect(page.locator("[data-line]").first).to_have_text(text)
        select_words(page, present)
        press_keys(page, "1")
        wait_until_saved(page)
        select_words(page, absent)
        press_keys(page, "1", "Shift+N")
        wait_until_saved(page)
        press_keys(page, "Shift+D")
    wait_until_saved(page)
    assert sorted(get_spans(page, note_ids, "gold").values()) == ["absent"] * len(NOTES) + ["present"] * len(NOTES)

    page.goto("/projects/clinic/team/")
    page.get_by_role("button", name="New set").click()
    page.get_by_role("dialog").get_by_label("Name").fill("test")
    page.get_by_label("Sample size").fill("4")
    page.get_by_role("button", name="Save set").click()
    page.get_by_role("button", name="Lock as test split").click()
    expect(page.get_by_text("Held out: 4 locked notes")).to_be_visible()

    page.goto("/projects/clinic/")
    page.get_by_role("button", name="Train", exact=True).first.click()
    scores = page.get_by_role("row").filter(has_text="All spans")
    expect(scores).to_contain_text("on 4 notes")

    test_ids = [note["id"] for note in page.request.get(f"{API_URL}notes/?set=test").json()["results"]]
    gold, predicted = (get_spans(page, test_ids, layer) for layer in ("gold", "predicted"))
    matched = gold.keys() & predicted.keys()
    assert {predicted[span] for span in matched} == {"present", "absent"}
    expect(scores.locator(".f1")).to_have_text(f"{200 * len(matched) / (len(gold) + len(predicted)):.1f}%")
    assert {model["task"] for model in page.request.get(f"{API_URL}models/").json()} == {
        "concepts",
        "assertions",
        "attributes",
    }
