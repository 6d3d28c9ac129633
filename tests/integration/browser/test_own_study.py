"""A study of smoking and medications in a browser: templates, pre-annotation, corrections, training and the tables."""

import csv
import io
import re
from typing import NamedTuple

from playwright.sync_api import expect

from tests.support.editor import press_keys, select_words, wait_until_saved
from tests.support.projects import make_project

CORRECTED_NOTE_COUNT = 10
TRIAL_DRUG = "QX-77"  # no recognizer knows it, so only the corrections can teach it


class Visit(NamedTuple):
    patient: str
    date: str
    smoking: str
    drug: str
    dose: int
    text: str


# Invented: (smoking status, its sentence), and (drug, dose in mg, the complaint).
SMOKING_SENTENCES = [
    ("current", "Smokes one pack per day."),
    ("former", "Quit smoking ten years ago."),
    ("never", "Has never smoked."),
    ("not_mentioned", "Lives alone."),
]
PRESCRIPTIONS = [
    ("metformin", 500, "Thirsty all week"),
    ("lisinopril", 10, "Here about blood pressure"),
    ("atorvastatin", 40, "Came for the yearly review"),
    ("warfarin", 5, "Bruises easily on both arms"),
    ("furosemide", 20, "Ankles swell by evening"),
    ("sertraline", 50, "Low mood since the winter"),
    ("omeprazole", 20, "Heartburn after meals"),
    ("amlodipine", 5, "Home readings remain high"),
    ("gabapentin", 300, "Burning feet at night"),
    ("prednisone", 15, "Stiff shoulders each morning"),
    ("allopurinol", 100, "Another attack in the toe"),
    ("aspirin", 81, "Recovering well from the stent"),
    ("losartan", 25, "The dry cough has settled"),
    ("metoprolol", 50, "Feels the heart racing"),
]


def build_visit(index):
    """Return the visit at `index`. Each patient has two, and the later one has the higher index."""
    drug, dose, complaint = PRESCRIPTIONS[index]
    smoking, sentence = SMOKING_SENTENCES[index % len(SMOKING_SENTENCES)]
    text = f"{complaint}. {sentence} Takes {drug} {dose} mg daily. {TRIAL_DRUG} is on hold."
    return Visit(f"p{index // 2}", f"2024-03-{index + 1:02}", smoking, drug, dose, text)


VISITS = {f"n{index:02}": build_visit(index) for index in range(len(PRESCRIPTIONS))}


def open_menu_item(page, menu, title):
    navigation = page.get_by_role("navigation", name="Project")
    navigation.get_by_text(menu, exact=True).click()
    navigation.get_by_role("link", name=re.compile(f"^{title}")).click()


def download_csv(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    return list(csv.DictReader(io.StringIO(download.value.path().read_text(encoding="utf-8-sig"))))


def create_study(page, notes_path):
    """Create the project `study` from two templates, import `notes_path`, and pre-annotate it."""
    page.get_by_role("button", name="New project").click()
    page.get_by_label("Name").fill("study")
    page.get_by_label("Template").select_option("medications")
    page.get_by_role("button", name="Create").click()
    page.wait_for_url("**/projects/study/")
    open_menu_item(page, "Set up", "Schema")
    page.get_by_role("button", name="Add a template").click()
    page.get_by_role("dialog").get_by_role("combobox", name="Template").select_option("smoking")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_role("rowheader", name="Smoking")).to_be_visible()

    open_menu_item(page, "Set up", "Import")
    page.get_by_label("Files", exact=True).set_input_files(notes_path)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text(re.compile(r"Imported \d+ notes"))).to_be_visible()
    page.get_by_role("link", name="Overview").first.click()
    page.get_by_role("button", name="Suggest annotations").click()
    expect(page.get_by_role("button", name="Copy to gold")).to_be_visible()


def correct_note(page):
    """Take the open note's pre-annotation, add the trial drug, go on to the next note, and return this one's name."""
    name = page.get_by_role("heading", level=1).inner_text()
    page.get_by_role("button", name="Take all").click()
    wait_until_saved(page)
    select_words(page, TRIAL_DRUG)
    press_keys(page, "1", "Shift+H")
    expect(page.locator(".mark.own .tag", has_text="held")).to_be_visible()
    wait_until_saved(page)
    with page.expect_navigation():
        press_keys(page, "Shift+D")
    return name


def test_a_study_goes_from_templates_to_the_mention_and_patient_tables(visit, tmp_path):
    with (tmp_path / "notes.csv").open("w", newline="") as file:
        rows = ((name, note.patient, note.date, note.text) for name, note in VISITS.items())
        csv.writer(file).writerows([("id", "patient", "date", "text"), *rows])
    page = visit(make_project(), "/")
    create_study(page, tmp_path / "notes.csv")

    with page.expect_navigation():
        page.get_by_role("button", name="Most useful note next").click()
    corrected_names = {correct_note(page) for _ in range(CORRECTED_NOTE_COUNT)}
    assert len(corrected_names) == CORRECTED_NOTE_COUNT

    page.get_by_role("link", name="Overview").first.click()
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_role("region", name="Models")).to_contain_text("Attributes")
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_enabled()

    open_menu_item(page, "Results", "Mention table")
    mentions = download_csv(page)
    assert [(row["note"], row["patient"], row["date"], row["text"], row["status"]) for row in mentions] == [
        (name, note.patient, note.date, *mention)
        for name, note in VISITS.items()
        for mention in ((note.drug, "taking"), (TRIAL_DRUG, "held"))
    ]
    assert [(row["dose_number"], row["dose_unit"]) for row in mentions[::2]] == [
        (str(note.dose), "mg") for note in VISITS.values()
    ]
    assert {row["note"] for row in mentions if row["layer"] == "gold"} == corrected_names

    open_menu_item(page, "Results", "Cohort")
    page.get_by_role("button", name="By patient").click()
    page.get_by_label("A patient's value").select_option("latest")
    expect(page.get_by_role("link", name="Export CSV")).to_have_attribute("href", re.compile("latest"))
    expected_statuses = {note.patient: note.smoking for note in VISITS.values() if note.smoking != "not_mentioned"}
    assert {row["patient"]: row["Smoking"] for row in download_csv(page)} == expected_statuses
