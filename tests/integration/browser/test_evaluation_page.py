"""Browser tests of the evaluation page and the scores on the overview."""

from playwright.sync_api import expect

from annotations.corpus.models import NoteLayer, NoteSet, Seeding
from annotations.corpus.projects import ensure_layer
from annotations.corpus.store import increment_revision
from annotations.training.model_store import get_active_models
from tests.support.markup import parse_markup
from tests.support.projects import get_note_id, make_project

GOLD = parse_markup(
    "No [rash|problem|absent] on [iron|treatment] for [mild anemia|problem|present].", labels={"Gout": "N"}
)
PREDICTED = parse_markup(
    "No [rash|problem|present] on [iron|test] for mild [anemia|problem|present].", labels={"Gout": "Y"}
)


def test_scores_link_to_examples_and_exclude_training_notes(visit):
    project = make_project([GOLD], predicted=[PREDICTED])
    page = visit(project, "evaluation/", role="viewer")
    micro, examples = page.locator("tfoot tr").first, page.get_by_role("region", name="Examples")
    expect(micro).to_contain_text("33.3%")
    page.get_by_role("button", name="1 with gold treatment and predicted test").click()
    expect(examples.locator("mark.proposed")).to_have_text("iron")
    link = f"/projects/ward/notes/{get_note_id(project)}/?at=11-15&layer=predicted"
    expect(examples.get_by_role("link")).to_have_attribute("href", link)
    page.get_by_role("button", name="Overlap").click()
    expect(micro).to_contain_text("66.7%")

    page.get_by_role("button", name="Assertions F1").click()
    page.get_by_role("button", name="1 with gold absent and predicted present").click()
    expect(examples.locator("mark")).to_have_text("rash")
    page.get_by_role("button", name="Document labels F1").click()
    expect(examples).to_contain_text("Gold N, predicted Y")

    NoteLayer.objects.filter(layer__name="predicted").update(trained_on=["concepts", "labels"], version=2)
    increment_revision(ensure_layer(project, "predicted"))
    page.reload()
    expect(page.get_by_role("link", name="Cross-validate")).to_be_visible()
    expect(page.get_by_text("%")).to_have_count(0)


def test_assisted_notes_are_excluded_by_default_and_counts_follow_the_note_set(visit):
    gold = [parse_markup(f"Took [iron|treatment] {index}.", f"n{index}") for index in range(4)]
    predicted = [gold[0], *(parse_markup(f"Took [iron|test] {index}.", f"n{index}") for index in range(1, 4))]
    project = make_project(gold, predicted=predicted)
    Seeding.objects.create(note_id=get_note_id(project, "n0"), layer="predicted")
    NoteSet.objects.create(project=project, name="one").notes.add(get_note_id(project, "n1"))
    page = visit(project, role="viewer")
    expect(page.get_by_role("row", name="All spans on 3 notes").get_by_role("cell").last).to_have_text("0.0%")

    page.get_by_role("link", name="Full evaluation").click()
    f1_score = page.get_by_role("button", name="Spans F1").locator("strong")
    example_count = page.get_by_role("region", name="Examples").locator(".badge")
    expect(f1_score).to_have_text("0.0%")
    page.get_by_label("Only notes annotated without its help").uncheck()
    expect(f1_score).to_have_text("25.0%")
    expect(example_count).to_have_text("3")
    page.get_by_role("combobox", name="Notes").select_option("one")
    expect(example_count).to_have_text("1")


def test_locking_a_set_shows_the_count_of_related_held_out_notes(visit):
    project = make_project(
        [parse_markup(f"Visit {index}.", f"n{index}", meta={"mrn": index // 3}) for index in range(9)]
    )
    NoteSet.objects.create(project=project, name="test").notes.add(get_note_id(project, "n0"))
    page = visit(project, "team/")
    page.get_by_role("button", name="Lock as test split").click()
    expect(page.get_by_text("Held out: 1 locked note, and 2 more")).to_contain_text("the other 6.")


def test_training_from_the_overview_shows_scores_of_the_new_model(visit):
    drugs = ["zorbexol", "quillamol", "dravenol", "fentrixol", "morbitol", "plexorol"]
    project = make_project(
        [parse_markup(f"Day {n}. Gave [{drug}|Drug] at noon.", f"n{n}") for n, drug in enumerate(drugs * 2)]
    )
    NoteSet.objects.create(project=project, name="test", locked=True).notes.add(get_note_id(project, "n0"))
    page = visit(project, role="reviewer")
    page.get_by_role("button", name="Train", exact=True).click()
    total_row = page.get_by_role("row", name="All spans on 1 note")
    expect(total_row.get_by_role("cell").last).to_have_text("100.0%")
    expect(total_row).to_contain_text(f"by model {get_active_models(project).get().pk} (trained on")
