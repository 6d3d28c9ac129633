"""Browser tests of attributes and links on the schema page, in the editor, and on the score pages."""

from msgspec.structs import replace
from playwright.sync_api import expect

from annotations.corpus.models import Layer
from nlp_engine.document import Link
from nlp_engine.schema import BUILTIN_ATTRIBUTES, AttributeType, Schema, SpanType
from tests.support.accessibility import find_accessibility_violations
from tests.support.editor import click_words, open_editor, press_keys, wait_until_saved
from tests.support.markup import parse_markup
from tests.support.projects import load_stored_document, make_project

STATUS, FLAG = BUILTIN_ATTRIBUTES["status"], AttributeType("Generic", (True,))
SCHEMA = Schema(spans=(SpanType("drug", attributes=(STATUS, FLAG)),))
ASPIRIN, WARFARIN, HEPARIN = (
    Link("RxNorm", code, name) for code, name in (("1191", "aspirin"), ("11289", "warfarin"), ("5224", "heparin"))
)
ALL_TASKS = ("concepts", "attributes", "links")


def build_note(statuses=(None, None), links=(None, None), done=ALL_TASKS, name="note"):
    """Return a note with two drugs, which have `statuses` and `links`."""
    note = parse_markup(f"On [ASA|drug] today. We stopped [Coumadin|drug] in {name}.", name, done=done)
    spans = tuple(
        replace(span, attributes={"status": status} if status else {}, links=(link,) if link else ())
        for span, status, link in zip(note.spans, statuses, links, strict=True)
    )
    return replace(note, spans=spans)


def get_attributes(project, name="note"):
    return [span.attributes for span in load_stored_document(project, name).spans]


def test_attributes_and_the_terminology_are_defined_on_the_schema_page(visit):
    project = make_project(schema=Schema(spans=(SpanType("drug"),)))
    page = visit(project, "schema/")
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Add an attribute to drug").click()
    dialog.get_by_role("button", name="status").click()
    assert find_accessibility_violations(page) == []
    dialog.get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("button", name="Add an attribute to drug").click()
    dialog.get_by_label("Name").fill("Generic")
    dialog.get_by_label("Type").select_option("flag")
    dialog.get_by_role("button", name="Add", exact=True).click()

    page.get_by_role("button", name="Edit status of drug").click()
    dialog.get_by_role("textbox", name="Values").fill("taking, stopped, planned")
    dialog.get_by_role("combobox", name="Default").select_option("planned")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_be_hidden()
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.get_by_label("Terminology of drug").select_option("none")
    project.refresh_from_db()
    expected_status = AttributeType("status", ("taking", "stopped", "planned"), "planned")
    assert project.schema.spans == (SpanType("drug", attributes=(expected_status, FLAG), terminology="none"),)

    page.get_by_role("button", name="Edit Generic of drug").click()
    dialog.get_by_role("button", name="Remove attribute").click()
    expect(page.get_by_role("button", name="Edit Generic of drug")).to_be_hidden()


def test_attributes_are_set_by_key_by_name_and_on_every_occurrence(visit):
    project = make_project([build_note(done=()), build_note(done=(), name="other")], schema=SCHEMA)
    page = open_editor(visit, project)
    press_keys(page, "]", "G", "H", "H", "]", "t")
    page.get_by_label("Attribute value").first.fill("stop")
    press_keys(page, "Enter")
    expect(page.locator(".mark.own .tag")).to_have_text(["drug · Generic", "drug · stopped"])
    assert find_accessibility_violations(page) == []
    page.get_by_role("button", name="Mark done: spans, attributes").click()
    wait_until_saved(page)
    assert get_attributes(project) == [{"Generic": True, "status": "taking"}, {"status": "stopped"}]

    page.get_by_role("button", name="Set on every occurrence").click()
    expect(page.get_by_role("dialog").locator(".value")).to_have_text("status: stopped")
    page.get_by_role("button", name="Apply to 1 place").click()
    expect(page.get_by_text("Accepted in 1 place")).to_be_visible()
    assert get_attributes(project, "other") == [{}, {"status": "stopped"}]
    page.get_by_role("status").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Redo")).to_be_enabled()
    assert get_attributes(project, "other") == [{}, {}]


def test_attribute_and_link_differences_are_drawn_and_accepted(visit):
    gold = build_note(links=(Link("RXNORM", "RxCUI:1191"), HEPARIN), done=())
    schema = Schema(spans=(replace(SCHEMA.spans[0], terminology="RxNorm"),))
    project = make_project([gold], schema=schema, system=[build_note(("taking", "stopped"), (ASPIRIN, WARFARIN))])
    page = open_editor(visit, project)
    expect(page.locator(".mark.other .tag")).to_have_text(["= status: stopped", "# warfarin"])
    click_words(page, "today")
    press_keys(page, "j")
    expect(page.locator(".difference dd p:not(.muted)")).to_have_text(["status: taking", "status: stopped"])
    press_keys(page, "a")
    expect(page.locator(".difference dd p:not(.muted)")).to_have_text(["heparin (5224)", "warfarin (11289)"])
    press_keys(page, "a")
    expect(page.get_by_text("No differences", exact=True)).to_be_visible()
    page.get_by_role("button", name="Mark done: spans, attributes, codes").click()
    wait_until_saved(page)
    stored = load_stored_document(project)
    assert (stored.spans[1].attributes, stored.spans[1].links) == ({"status": "stopped"}, (WARFARIN,))
    assert stored.done == ALL_TASKS


def test_annotators_attributes_and_links_are_scored_and_adjudicated(visit):
    ann = build_note(("taking", "stopped"), (ASPIRIN, WARFARIN))
    bob = build_note(("taking", "held"), (ASPIRIN, HEPARIN))
    project = make_project([ann.strip_annotations()], schema=SCHEMA, ann=[ann], bob=[bob])
    Layer.objects.exclude(name="gold").update(kind=Layer.Kind.ANNOTATOR)
    page = open_editor(visit, project, role="reviewer")
    press_keys(page, "A")
    page.get_by_role("button", name="Attribute Coumadin status: stopped").click()
    press_keys(page, "a")
    page.get_by_role("button", name="Code Coumadin warfarin").click()
    press_keys(page, "a")
    expect(page.get_by_text("All of them are decided.")).to_be_visible()
    press_keys(page, "m")
    wait_until_saved(page)
    assert load_stored_document(project).spans == ann.spans

    page.goto("/projects/ward/agreement/?task=attributes")
    expect(page.get_by_role("row", name="status")).to_contain_text("κ 0.33")
    expect(page.get_by_text("bob: status=held")).to_be_visible()
    page.goto("/projects/ward/evaluation/?layer=bob&task=attributes&assisted=1")
    page.get_by_role("button", name="status", exact=True).click()
    expect(page.get_by_role("region", name="Examples")).to_contain_text("Gold stopped, predicted held")
    expect(page.get_by_role("region", name="Examples").locator("mark").first).to_have_text("Coumadin")
    page.get_by_role("button", name="Codes F1 50.0%").click()
    expect(page.get_by_text("The first code is right on 50.0%")).to_be_visible()


def test_span_scores_show_their_intervals(visit):
    gold = [build_note(("taking", "stopped"), name=f"n{index}") for index in range(6)]
    predicted = [build_note(("taking", "stopped" if index else "held"), name=f"n{index}") for index in range(6)]
    page = visit(make_project(gold, schema=SCHEMA, predicted=predicted), "evaluation/?task=attributes")
    intervals = page.request.get("/api/projects/ward/evaluation/").json()["intervals"]["attributes"]
    bounds = [intervals[measure] for measure in ("precision", "recall", "f1")]
    expected = [f"{100 * low:.0f}\N{EN DASH}{100 * high:.0f}" for low, high in bounds]
    expect(page.locator("tfoot tr").first.locator(".interval")).to_have_text(expected)
    expect(page.get_by_role("region", name="Examples")).to_contain_text("Gold stopped, predicted held")
    assert find_accessibility_violations(page) == []
