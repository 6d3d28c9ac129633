"""Browser tests of the triggers page, the cohort grid and the editor's document labels."""

from playwright.sync_api import expect

from annotations.labels.settings import load_label_settings
from annotations.training.jobs import predict_layer
from clinreview.jobs.models import Job
from nlp_engine.schema import get_preset
from nlp_engine.schema_templates import get_template
from tests.support.accessibility import find_accessibility_violations
from tests.support.coding import build_linked_note
from tests.support.editor import press_keys, wait_until_saved
from tests.support.labelled_notes import build_labelled_corpus, build_labelled_note
from tests.support.projects import get_note_id, load_stored_document, make_project


def test_editing_terms_shows_their_effect_and_training_stores_the_selected_method(visit):
    project = make_project(
        build_labelled_corpus("Gout", {"Has gout.": "Y", "<b>Hot toe</b> again.": "Y", "Well.": "N"}, each=6)
    )
    page = visit(project, "triggers/")
    expect(page.locator(".label-scores strong")).to_have_text("66.7%")
    terms = page.get_by_label("Terms", exact=True)
    terms.fill("gout\nBMI > lots")
    expect(page.get_by_role("alert")).to_contain_text("BMI > lots")
    terms.fill("gout\nhot toe")
    expect(page.locator(".label-scores strong")).to_have_text("100.0%")
    expect(page.locator(".outcome li")).to_have_count(6)
    expect(page.locator(".outcome li").first).to_contain_text("<b>Hot toe</b>")
    assert find_accessibility_violations(page) == []
    terms.press("Control+Enter")
    expect(page.get_by_text("Saved for this project.")).to_be_visible()
    assert load_label_settings(project).triggers["Gout"].terms == ("gout", "hot toe")

    page.get_by_role("button", name="Methods").click()
    page.get_by_role("button", name="Train labels").click()
    expect(page.get_by_text("Next training: Rules only, the best")).to_be_visible()
    page.get_by_role("button", name="Choose Word weights (SVM)").click()
    expect(page.get_by_text("Next training: Word weights (SVM), chosen by hand")).to_be_visible()
    expect(page.get_by_role("rowheader", name="in use")).to_contain_text("Rules only")


def test_a_running_job_is_shown_after_a_reload_and_its_failure_after_a_tab_switch(visit):
    project = make_project(build_labelled_corpus("Gout", {"Has gout.": "Y", "Well.": "N"}, each=3))
    job = Job.objects.create(project=project, kind="labels.compare", title="Compare methods", status="waiting")
    page = visit(project, "triggers/?tab=methods")
    page.wait_for_event("response", lambda response: response.url.endswith(f"/jobs/{job.pk}/"))
    expect(page.get_by_role("progressbar", name="Compare methods")).to_be_visible()
    expect(page.get_by_role("button", name="Compare all")).to_be_disabled()
    page.get_by_role("button", name="Triggers", exact=True).click()
    expect(page.get_by_label("Terms", exact=True)).to_be_visible()
    Job.objects.update(status="failed", error="The disk is full.")
    page.get_by_role("button", name="Methods").click()
    expect(page.get_by_role("alert")).to_have_text("The disk is full.")


def test_a_disagreement_is_found_in_the_grid_and_corrected_with_one_key(visit):
    notes = [
        build_labelled_note("Mood 🙂. Denies asthma. Has podagra.", "wrong", Gout_textual="U", Asthma_textual="N"),
        build_labelled_note("Has asthma.", "right", Asthma_textual="Y"),
    ]
    project = make_project(notes, schema=get_preset("obesity"))
    predict_layer.run_inline(project, None)
    page = visit(project, "cohort/", role="reviewer")
    page.get_by_label("Filter by Asthma.textual").select_option("=N")
    expect(page.get_by_role("status").filter(has_text="1 note")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert [line[:8] for line in download.value.path().read_text("utf-8-sig").splitlines()[1:]] == ["wrong,N,"]

    page.get_by_role("link", name="wrong").click()
    expect(page.locator(".label-panel .current")).to_contain_text("Gout.textual")
    expect(page.locator(".label-panel .current")).to_contain_text("The note says “podagra”.")
    expect(page.locator(".evidence")).to_have_count(1)
    press_keys(page, "a", "3")
    wait_until_saved(page)
    assert load_stored_document(project, "wrong").labels == {"Gout.textual": "Y", "Asthma.textual": "Q"}
    expect(page.locator(".evidence")).to_have_count(2)


def test_a_digit_labels_the_selected_words_and_does_not_change_the_document_label(visit):
    project = make_project([build_labelled_note("Cough today.", "note", Smoker="N")], schema=get_preset("i2b2-2010"))
    page = visit(project, f"notes/{get_note_id(project)}/?at=0-5")
    expect(page.locator(".label-panel .current")).to_contain_text("Smoker")
    press_keys(page, "1")
    wait_until_saved(page)
    assert ([span.label for span in load_stored_document(project).spans], load_stored_document(project).labels) == (
        ["problem"],
        {"Smoker": "N"},
    )
    press_keys(page, "Escape", "x")
    wait_until_saved(page)
    assert (len(load_stored_document(project).spans), load_stored_document(project).labels) == (1, {})


def create_smoking_project():
    visits = [
        ("p1", "03/04/2021", "Quit smoking last month."),
        ("p2", "05/05/2020", "Denies tobacco."),
        ("p1", "02/01/2019", "Smokes a pack a day."),
        ("p1", "06/07/2022", "CURRENT MEDICATIONS: none."),
    ]
    notes = [
        build_labelled_note(text, f"visit-{index}", {"patient": patient, "date": date})
        for index, (patient, date, text) in enumerate(visits)
    ]
    project = make_project(notes, schema=get_template("smoking").schema)
    predict_layer.run_inline(project, None)
    return project


def test_patients_are_rolled_up_by_date_and_a_cell_opens_its_note(visit):
    page = visit(create_smoking_project(), "cohort/", role="viewer")
    page.get_by_role("button", name="By patient").click()
    cell = page.get_by_role("row").filter(has_text="p1").locator("td a")
    expect(cell).to_have_count(1)  # the rows by note stay until those by patient have loaded
    expect(cell).to_contain_text("current")
    page.get_by_label("A patient's value").select_option("as_of")
    page.get_by_label("Up to and including").fill("2021-12-31")
    expect(page.get_by_role("alert")).to_contain_text("ambiguous")
    page.get_by_label("Date order").select_option("dmy")
    expect(cell).to_contain_text("former")
    assert find_accessibility_violations(page) == []
    cell.click()
    expect(page.locator(".label-panel .current")).to_contain_text("Quit smoking")
    page.get_by_role("button", name="Previous note").click()
    expect(page.get_by_text("Smokes a pack a day.").first).to_be_visible()


def test_the_note_list_filters_and_sorts_by_metadata(visit):
    page = visit(create_smoking_project(), "notes/?date_order=dmy", role="annotator")
    names = page.locator(".notes tbody th")
    page.get_by_role("button", name="p1").first.click()
    expect(names).to_have_text(["visit-2", "visit-0", "visit-3"])
    page.get_by_role("button", name="Filter by metadata").click()
    page.get_by_role("combobox", name="Field").select_option("date")
    page.get_by_label("Condition").fill("< 2022")
    page.get_by_role("button", name="Filter", exact=True).click()
    page.get_by_label("Order", exact=True).select_option("-meta:date")
    expect(names).to_have_text(["visit-0", "visit-2"])
    assert find_accessibility_violations(page) == []
    page.get_by_role("button", name="Remove the filter One patient").click()
    page.get_by_label("Search").fill("qui* OR tobacco")
    expect(page.locator(".notes mark")).to_have_text(["Quit", "tobacco"])


def test_the_values_of_a_label_are_reordered_and_removed(visit):
    project = create_smoking_project()
    page = visit(project, "schema/")
    page.get_by_role("button", name="Edit the values of Smoking").click()
    page.get_by_role("button", name="Move former up").click()
    page.get_by_role("button", name="Remove not_mentioned").click()
    page.get_by_label("Further values").fill("unknown")
    expect(page.get_by_label("If the note does not mention it")).to_contain_text("Automatic: unknown")
    assert find_accessibility_violations(page) == []
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    project.refresh_from_db()
    (label,) = project.schema.labels
    assert (label.values, label.precedence) == (
        ("current", "former", "never", "unknown"),
        ("former", "current", "never"),
    )


def test_the_cohort_is_filtered_by_a_concept_with_its_descendants(visit):
    notes = [build_linked_note("[Illness|problem] noted.", code, code) for code in ("E11.9", "E11.65", "I10")]
    page = visit(make_project(notes), "cohort/")
    page.get_by_role("button", name="Filter by code").click()
    page.get_by_role("combobox", name="Code or name").fill("E11")
    page.get_by_role("option", name="E11 Type 2 diabetes mellitus", exact=True).click()
    expect(page.locator(".cohort tbody th")).to_have_text(["E11.9", "E11.65"])
    page.get_by_label("narrower codes").uncheck()
    expect(page.get_by_text("Nothing matches these filters")).to_be_visible()
