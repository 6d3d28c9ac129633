"""Browser tests of the note editor: offsets, mouse and keyboard editing, differences, conflicts and offline work."""

from hypothesis import given
from hypothesis import strategies as st
from msgspec import to_builtins
from msgspec.structs import replace
from playwright.sync_api import expect

from annotations.corpus.models import AuditEvent
from annotations.corpus.projects import ensure_layer
from annotations.corpus.store import write_rows
from annotations.review.jobs import validate_layer
from nlp_engine.document import Document, Evidence, Span
from nlp_engine.editing.disagreement import count_disagreements
from nlp_engine.schema import Schema, SpanType, get_preset
from tests.support.editor import (
    click_words,
    drag_mouse,
    get_center_point,
    get_underlined_texts,
    get_words_box,
    open_editor,
    press_keys,
    select_words,
    wait_until_saved,
)
from tests.support.markup import parse_markup
from tests.support.projects import create_client, get_note_id, load_stored_document, make_project

I2B2 = get_preset("i2b2-2010")


def get_spans(project, **selector):
    document = load_stored_document(project, **selector)
    return sorted((span.quote(document.text), span.label) for span in document.spans)


def test_offsets_are_code_points_for_any_text(visit):
    text = (
        "Seen today.\r\nHas gout.\r\nMood 🙂 but has nausea\n  left  hip pain \n<NAME-2> has K <3.1 &amp; <b>cramps</b>"
    )
    existing_spans = (Span("T1", 17, 21, "problem"), Span("T2", 48, 62, "problem"))
    project = make_project([Document(name="note", text=text, spans=existing_spans)], schema=I2B2)
    page = open_editor(visit, project)
    assert page.locator("[data-line]").all_text_contents() == text.splitlines()
    for words in ("nausea", "cramps"):
        select_words(page, words)
        press_keys(page, "1")
        wait_until_saved(page)
    added_ranges = [(span.start, span.end) for span in load_stored_document(project).spans[2:]]
    assert added_ranges == [(text.index(words), text.index(words) + 6) for words in ("nausea", "cramps")]

    page.reload()
    expect(page.locator("[data-span]")).to_have_count(4)
    assert [get_underlined_texts(page, f"T{n}") for n in range(1, 5)] == [
        ["gout"],
        ["left  hip pain"],
        ["nausea"],
        ["cramps"],
    ]

    module_url = "document.querySelector('script[src*=frame]').src.replace(/frame[^/]*$/, 'offsets.js')"
    index_code_points = page.evaluate_handle(f"import({module_url}).then((offsets) => offsets.indexCodePoints)")

    @given(st.text("a 🙂𝛼é\u0301\r\n", max_size=12), st.integers(0, 12), st.integers(0, 12))
    def check_offsets_match_python(text, start, end):
        script = """(indexCodePoints, [text, start, end]) => {
            const points = indexCodePoints(text);
            return [points.slice(start, end), points.toCodePoint(points.slice(0, start).length)];
        }"""
        assert index_code_points.evaluate(script, [text, start, end]) == [text[start:end], len(text[:start])]

    check_offsets_match_python()


def test_nested_discontinuous_and_wrapped_spans_among_41_labels(visit):
    names = ["Problem", "Anatomy", *(f"Kind_{n}" for n in range(38)), "Sign_symptom"]
    nested = (Span("T1", 0, 14, "Problem"), Span("T2", 0, 9, "Anatomy"))
    text = "left knee pain\nneck and back ache\nchest\n  tightness"
    project = make_project([Document(name="note", text=text, spans=nested)], schema=Schema(tuple(map(SpanType, names))))
    page = open_editor(visit, project)
    assert page.locator(".lines").inner_text().count("left knee") == 1
    for label in ("Anatomy", "Problem"):
        click_words(page, "knee")
        expect(page.locator(".mark.selected .tag")).to_have_text(label)

    select_words(page, "neck")
    page.keyboard.type("ss\nf")
    expect(page.get_by_text("Select the further words")).to_be_visible()
    select_words(page, "ache")
    wait_until_saved(page)
    select_words(page, "chest", "tightness")
    page.keyboard.type("prob\n")
    wait_until_saved(page)
    assert [(span.ranges, span.label) for span in load_stored_document(project).spans[2:]] == [
        (((15, 19), (29, 33)), "Sign_symptom"),
        (((34, 51),), "Problem"),
    ]
    assert get_underlined_texts(page, "T3") == ["neck", "ache"]
    page.get_by_label("Key for Sign_symptom").select_option(label="9")
    expect(page.locator(".label-bar").get_by_title("Sign_symptom")).to_contain_text("9")


def test_dragging_resizes_a_span_in_place_and_relates_two(visit):
    source = "[Aspirin|treatment] eased the sharp [pain|problem|possible] seen on [MRI|test]"
    project = make_project([parse_markup(source, relations=[("T1", "TrIP", "T2")])], schema=I2B2)
    before = load_stored_document(project)
    page = open_editor(visit, project)
    click_words(page, "pain")
    sharp = get_words_box(page, "sharp")
    drag_mouse(page, get_center_point(page.locator(".handle.start")), (sharp["left"] + 5, sharp["y"]))
    wait_until_saved(page)
    after = load_stored_document(project)
    assert after.spans == (before.spans[0], replace(before.spans[1], start=18), before.spans[2])
    assert after.relations == before.relations

    drag_mouse(page, *(get_center_point(page.locator(f"[data-span={span}] .tag")) for span in ("T2", "T3")))
    page.get_by_role("option", name="TeRP").click()
    wait_until_saved(page)
    page.locator(".arc .tag", has_text="improves").click()
    page.keyboard.type("ltrap\n")
    wait_until_saved(page)
    assert [(relation.head, relation.label, relation.tail) for relation in load_stored_document(project).relations] == [
        ("T1", "TrAP", "T2"),
        ("T3", "TeRP", "T2"),
    ]


def test_a_note_is_annotated_by_keyboard_alone(visit):
    text = "No chest pain on aspirin. Chest  pain again; chest painful."
    project = make_project([Document(name="note", text=text), Document(name="later", text="Next.")], schema=I2B2)
    page = open_editor(visit, project)
    press_keys(page, "ArrowRight", "ArrowRight", "Shift+ArrowRight", "1", "N", "e", "ArrowRight", "ArrowRight", "3")
    press_keys(page, "r", "[", "Enter")
    wait_until_saved(page)
    page.keyboard.type("trap\n")
    wait_until_saved(page)
    press_keys(page, "Escape", "]", "c")
    page.keyboard.type("Ask the team\n")
    wait_until_saved(page)
    document = load_stored_document(project)
    assert get_spans(project) == [("Chest  pain", "problem"), ("aspirin", "treatment"), ("chest pain", "problem")]
    assert (document.spans[0].assertion, document.spans[0].remarks) == ("absent", ("Ask the team",))
    assert [(relation.head, relation.label, relation.tail) for relation in document.relations] == [("T3", "TrAP", "T1")]

    press_keys(page, "x", "u", "u", "U", "h")
    wait_until_saved(page)
    assert sorted(load_stored_document(project).spans, key=lambda span: span.id) == list(document.spans)
    expect(page.get_by_text("Added “aspirin” as treatment")).to_be_visible()
    press_keys(page, "D")
    expect(page.get_by_role("heading", level=1)).to_have_text("later")
    assert load_stored_document(project).done == ("concepts", "assertions", "relations")


def test_each_kind_of_difference_is_named_and_can_be_accepted_or_rejected(visit):
    gold = "[Fever], sharp [pain], [CT|treatment], rash, no [cough|problem|present], [statin|treatment], [gout]."
    predicted_markup = "Fever, [sharp pain], [CT|test], [rash], no [cough|problem|absent], [statin|treatment], [gout]."
    predicted = parse_markup(predicted_markup, relations=[("T5", "TrCP", "T6")])
    cough = replace(predicted.spans[3], evidence={"assertion": Evidence(0.93, "Negated by “no”", ((29, 31),))})
    predicted = replace(predicted, spans=(*predicted.spans[:3], cough, *predicted.spans[4:]))
    project = make_project([parse_markup(gold, relations=[("T5", "TrAP", "T6")])], schema=I2B2, system=[predicted])
    page = open_editor(visit, project)
    kinds = ["− Not suggested", "↔ Length", "≠ Label", "+ Suggested", "= Assertion", "→ Relation"]
    expect(page.locator(".panel .difference-kind")).to_have_text(kinds)
    assert sorted(tag[0] for tag in page.locator(".disputed .tag").all_inner_texts()) == sorted("−↔≠+=≠")

    page.get_by_role("button", name="Take all").click()
    wait_until_saved(page)
    assert count_disagreements(load_stored_document(project), predicted) == 0
    press_keys(page, "u", "j", "d", "a", "a", "a")
    expect(page.get_by_text("Confidence 93% · Negated by “no”")).to_be_visible()
    expect(page.locator(".box.evidence")).to_have_count(1)
    press_keys(page, "a", "a")
    expect(page.get_by_text("No differences")).to_be_visible()
    document = load_stored_document(project)
    assert get_spans(project) == sorted([("Fever", "problem"), *get_spans(project, layer="system")])
    assert count_disagreements(document, predicted) == 1


def test_a_finding_is_explained_and_decided_in_the_note(visit):
    project = make_project(
        [parse_markup("Day 1: [fever ]noted."), *(parse_markup(f"Day {n}: [fever] noted.", f"n{n}") for n in range(8))]
    )
    validate_layer.run_inline(project, None, lambda *progress: None, quick=True)
    page = open_editor(visit, project, query="?at=7-13")
    expect(page.get_by_role("button", name="Accept")).to_be_visible()
    press_keys(page, "d")
    expect(page.get_by_role("button", name="Accept")).to_be_hidden()
    wait_until_saved(page)
    assert get_spans(project) == [("fever ", "problem")]
    press_keys(page, "u")
    page.get_by_role("button", name="Accept").click()
    wait_until_saved(page)
    assert get_spans(project) == [("fever", "problem")]


def test_a_stale_edit_is_rejected_and_an_unrelated_one_is_saved(visit):
    project = make_project([parse_markup("Sharp [pain] and [fever].")], schema=I2B2)
    first, second = (open_editor(visit, project, role="reviewer") for _ in range(2))
    press_keys(first, "]", "2")
    wait_until_saved(first)
    press_keys(second, "]", "Control+Shift+ArrowLeft")
    expect(second.get_by_text("Not saved: Resize a problem span")).to_be_visible()
    expect(second.locator("[data-span=T1] .tag")).to_have_text("test")
    assert get_spans(project) == [("fever", "problem"), ("pain", "test")]

    second.get_by_role("button", name="Apply it now").click()
    wait_until_saved(second)
    press_keys(first, "]", "3")
    wait_until_saved(first)
    assert get_spans(project) == [("Sharp pain", "test"), ("fever", "treatment")]


def test_unsent_edits_survive_a_dropped_connection_and_a_closed_tab(visit):
    project = make_project([parse_markup("[Pain] and fever and rash.")], schema=I2B2)
    page = open_editor(visit, project)
    context, url = page.context, page.url

    def drop_response(route):
        route.fetch()
        route.abort()

    page.route("**/edits/", drop_response)
    select_words(page, "fever")
    press_keys(page, "1")
    expect(page.get_by_text("1 edit not saved yet.")).to_be_visible()
    context.set_offline(True)
    page.unroute("**/edits/")
    press_keys(page, "Escape", "]", "2")
    expect(page.get_by_text("2 edits not saved yet.")).to_be_visible()
    context.set_offline(False)
    wait_until_saved(page)
    assert get_spans(project) == [("Pain", "test"), ("fever", "problem")]

    context.set_offline(True)
    select_words(page, "rash")
    press_keys(page, "1")
    expect(page.get_by_text("Add a problem span: rash")).to_be_visible()
    page.close()
    context.set_offline(False)
    page = context.new_page()
    page.goto(url)
    expect(page.locator("[data-span]")).to_have_count(3)
    assert get_spans(project) == [("Pain", "test"), ("fever", "problem"), ("rash", "problem")]


def test_an_annotator_edits_their_own_layer_and_a_viewer_none(visit):
    project = make_project([parse_markup("HISTORY:, Has [gout]. MEDICATIONS:, Aspirin.")], schema=I2B2)
    project.guidelines = "Label <b>drugs</b> as treatment."
    project.save()
    page = open_editor(visit, project, role="annotator")
    expect(page.locator("[data-section]")).to_have_text(["HISTORY:, Has gout.", "MEDICATIONS:, Aspirin."])
    expect(page.locator(".mark")).to_have_count(0)
    word = get_words_box(page, "Aspirin")
    page.mouse.dblclick(word["left"] + 9, word["y"])
    press_keys(page, "3", "g")
    expect(page.get_by_text(project.guidelines)).to_be_visible()
    assert [(span.start, span.end) for span in load_stored_document(project, layer="annotator").spans] == [(34, 41)]

    page = open_editor(visit, project, query="?at=14-18", role="viewer")
    expect(page.locator(".mark.selected")).to_have_count(1)
    press_keys(page, "x", "2")
    expect(page.get_by_role("button", name="Remove")).to_have_count(0)
    assert get_spans(project) == [("gout", "problem")]


def test_the_next_note_opens_without_a_page_load_and_only_shown_notes_are_audited(visit):
    project = make_project([parse_markup(f"[Pain] on day {n}.", f"n{n}") for n in range(4)], schema=I2B2)
    page = open_editor(visit, project, "n0")
    page.evaluate("window.isSamePage = true")
    expect(page.get_by_role("button", name="Previous note")).to_be_disabled()
    write_rows(ensure_layer(project, "gold"), {get_note_id(project, "n1"): parse_markup("Pain on [day] 1.", "n1")})

    press_keys(page, "]", "2", "n", "x")  # the last key is too early for the next note, and too late for this one
    expect(page.get_by_role("heading", level=1)).to_have_text("n1")
    assert get_underlined_texts(page, "T1") == ["day"]
    assert page.url.endswith(f"/notes/{get_note_id(project, 'n1')}/")
    assert get_spans(project, name="n0") == [("Pain", "test")]
    assert sorted(AuditEvent.objects.filter(action="viewed").values_list("note", flat=True)) == ["n0", "n1"]

    page.go_back()
    expect(page.locator("[data-span=T1] .tag")).to_have_text("test")
    assert page.evaluate("window.isSamePage")

    schema = replace(I2B2, spans=(*I2B2.spans, SpanType("device")))
    create_client(project).put("/api/projects/ward/schema/", to_builtins(schema), format="json")
    press_keys(page, "n")
    expect(page.locator(".label-bar")).to_contain_text("device")


def test_underlines_stay_at_their_words_when_their_tags_collide(visit):
    page = open_editor(visit, make_project([parse_markup("[K] [Na] [Cl] [BP] fine.")], schema=I2B2))
    expect(page.locator(".bar")).to_have_count(4)
    bar_tops, tag_tops = ({item.bounding_box()["y"] for item in page.locator(name).all()} for name in (".bar", ".tag"))
    assert (len(bar_tops), len(tag_tops)) == (1, 2)
