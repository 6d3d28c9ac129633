"""Browser tests of completion, accepting differences, adjudication and concurrent edits in the editor."""

import json

from playwright.sync_api import expect

from annotations.corpus.assistance import get_assistance
from annotations.corpus.models import Layer
from nlp_engine.document import Document
from nlp_engine.schema import get_preset
from tests.support.editor import open_editor, press_keys, select_words, wait_until_saved
from tests.support.markup import parse_markup
from tests.support.projects import get_note_id, load_stored_document, make_project

I2B2 = get_preset("i2b2-2010")


def get_spans(project):
    document = load_stored_document(project)
    return sorted((span.quote(document.text), span.label, span.assertion) for span in document.spans)


def test_offline_work_on_new_spans_is_stored_and_done_covers_the_named_tasks(visit):
    project = make_project([Document(name="note", text="Has pain, no fever, on aspirin.")], schema=I2B2)
    page = open_editor(visit, project)
    context, url = page.context, page.url
    context.set_offline(True)
    for words, keys in (("pain", "1"), ("fever", "1N"), ("aspirin", "23")):
        select_words(page, words)
        press_keys(page, *keys)
        page.wait_for_selector(".editor[aria-busy=false]")
    expect(page.locator(".mark.unsent[data-assertion=absent]")).to_have_count(1)
    page.close()
    context.set_offline(False)
    page = context.new_page()
    page.goto(url)
    wait_until_saved(page)
    page.get_by_role("button", name="Mark done: spans, assertions m").dblclick()
    wait_until_saved(page)
    expected = [("aspirin", "treatment", None), ("fever", "problem", "absent"), ("pain", "problem", "present")]
    assert (get_spans(project), load_stored_document(project).done) == (expected, ("concepts", "assertions"))

    page.get_by_text("Tasks", exact=True).click()
    page.get_by_role("checkbox", name="Relations").click()
    page.get_by_role("button", name="Mark done: spans, assertions, relations").click()
    wait_until_saved(page)
    assert load_stored_document(project).done == ("concepts", "assertions", "relations")


def test_accepting_a_difference_preserves_assertions_and_the_schema_and_is_recorded_as_assistance(visit):
    gold = parse_markup(
        "[CT|test] for [gout], no [rash|test], [statin|test].", relations=[("T4", "TeRP", "T2")], done=()
    )
    source = "[CT|treatment] for [gout], no [rash|problem|absent], [statin|treatment]."
    project = make_project([gold], schema=I2B2, system=[parse_markup(source, relations=[("T1", "TrAP", "T2")])])
    page = open_editor(visit, project)
    press_keys(page, "j", "d")
    expect(page.get_by_text("2 differences settled")).to_be_visible()  # the label, and the relation that needs it
    press_keys(page, "u")
    expect(page.get_by_text("2 differences settled")).to_be_hidden()
    assert not get_assistance(project).exists()

    page.get_by_role("button", name="Relation CT is given for").click()
    page.get_by_role("button", name="Take system").dblclick()
    wait_until_saved(page)
    assert [label for _, label, _ in get_spans(project)] == ["treatment", "problem", "test", "test"]
    assert set(get_assistance(project).values_list("layer", "target")) == {("system", "gold")}
    for words in ("rash", "statin"):
        page.get_by_role("button", name=f"Label {words}").click()
        press_keys(page, "a")
        wait_until_saved(page)
    assert get_spans(project)[2:] == [("rash", "problem", "absent"), ("statin", "treatment", None)]
    assert [relation.label for relation in load_stored_document(project).relations] == ["TrAP"]


def test_take_all_does_not_add_a_rejected_span_through_its_relation(visit):
    prediction = parse_markup("[CT|test] for [gout].", relations=[("T1", "TeRP", "T2")])
    project = make_project([prediction.strip_annotations()], schema=I2B2, predicted=[prediction])
    page = open_editor(visit, project)
    press_keys(page, "j", "d")
    page.get_by_role("button", name="Take all").click()
    expect(page.get_by_text("All of them are decided.")).to_be_visible()
    assert ([words for words, *_ in get_spans(project)], load_stored_document(project).relations) == (["gout"], ())


def test_every_annotators_answer_is_shown_and_accepting_one_rejects_the_others(visit):
    ann = parse_markup("Has [gout] and [rash].", labels={"CAD": "Y"})
    bob = parse_markup("Has [gout] and rash.", labels={"CAD": "N"})
    project = make_project([ann.strip_annotations()], ann=[ann], bob=[bob])
    Layer.objects.exclude(name="gold").update(kind=Layer.Kind.ANNOTATOR)
    page = open_editor(visit, project, role="reviewer")
    press_keys(page, "A", "j", "a")
    wait_until_saved(page)
    expect(page.locator(".difference dd")).to_have_text(["no value", "CAD: Y", "CAD: N"])
    press_keys(page, "a", "a")
    expect(page.get_by_text("All of them are decided.")).to_be_visible()
    assert ([words for words, *_ in get_spans(project)], load_stored_document(project).labels) == (
        ["gout", "rash"],
        {"CAD": "Y"},
    )

    press_keys(page, "u", "u", "Escape", "o")
    wait_until_saved(page)
    expect(page.locator(".label-panel .current .value")).to_have_text(["·", "Y", "N"])
    press_keys(page, "j")
    expect(page.get_by_role("button", name="Take ann")).to_be_visible()


def test_filling_document_labels_is_recorded_as_assistance(visit):
    prediction = parse_markup("Has gout.", labels={"Gout": "Y", "CAD": "N"}, done=("labels",))
    project = make_project([prediction.strip_annotations()], predicted=[prediction])
    page = open_editor(visit, project, query="?panel=labels")
    page.get_by_role("button", name="Fill the 2 unanswered from predicted").click()
    wait_until_saved(page)
    assert (load_stored_document(project).labels, get_assistance(project, "predicted").count()) == (
        prediction.labels,
        1,
    )


def test_concurrent_comments_are_all_saved_including_one_stored_by_format_version_1(visit):
    project = make_project([parse_markup("Has [gout].")], schema=I2B2)
    pages = [open_editor(visit, project, query="?at=4-8", role=role) for role in ("manager", "reviewer")]
    for page, remark in zip(pages, ("Left foot?", "Right foot."), strict=True):
        page.get_by_label("Add a comment").fill(remark)
        press_keys(page, "Enter")
        wait_until_saved(page)
    assert load_stored_document(project).spans[0].remarks == ("Left foot?", "Right foot.")

    entry = {
        "note": get_note_id(project),
        "layer": "gold",
        "version": 1,
        "reason": "",
        "summary": "Change the comments",
    }
    entry |= {"edits": [{"op": "set_remarks", "id": "T1", "remarks": ["Both."]}], "key": "0" * 31 + "1", "made": 1}
    storage_key = f'["reviewer","{project.key}"] unsent {entry["key"]}'
    page.evaluate("([key, value]) => localStorage.setItem(key, value)", [storage_key, json.dumps(entry)])
    page.reload()
    page.get_by_role("button", name="Apply it now").click()
    wait_until_saved(page)
    assert load_stored_document(project).spans[0].remarks == ("Left foot?", "Right foot.", "Both.")


def test_completing_a_stale_note_is_rejected(visit):
    project = make_project([parse_markup("Has [gout], no rash.", done=())], schema=I2B2)
    first, second = (open_editor(visit, project, role=role) for role in ("manager", "reviewer"))
    select_words(first, "rash")
    press_keys(first, "1")
    wait_until_saved(first)
    press_keys(second, "m")
    expect(second.get_by_text("Not saved: Mark the note done")).to_be_visible()
    assert load_stored_document(project).done == ()
