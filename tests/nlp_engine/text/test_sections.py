import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlp_engine.text.sections import find_sections


def list_section_bodies(text):
    return [(section.kind, text[section.body : section.end].strip()) for section in find_sections(text)]


@pytest.mark.parametrize(
    "text",
    [
        "Family history:\nGout.\nAssessment:\nWell.",
        "family hx: Gout.\r\nassessment & plan: Well.",
        "FAMILY HISTORY\nGout.\n\n## Impression\nWell.",
        "**Family History:** Gout.\n**A/P:** Well.",
        "FAMILY HISTORY:,  Gout. ASSESSMENT: , Well.",
    ],
)
def test_headings_are_detected_in_each_format(text):
    (family, gout), (assessment, well) = list_section_bodies(text)
    assert (family, assessment, well) == ("family_history", "assessment", "Well.")
    assert gout.startswith("Gout.")


def test_the_next_heading_closes_an_empty_section():
    assert list_section_bodies("Family history:\nAssessment:\nAnemia.") == [
        ("family_history", ""),
        ("assessment", "Anemia."),
    ]


def test_form_fields_do_not_start_sections():
    assert len(find_sections("Family history:\nMother: gout\nCAD: yes\nSeen at 10:30 with this plan: rest")) == 1


def test_unknown_and_run_on_headings_open_sections():
    assert list_section_bodies("DOPPLER:, Normal flow IMPRESSION: Well") == [
        ("other", "Normal flow"),
        ("assessment", "Well"),
    ]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(["PLAN", "Plan", "x", ":", ",", " ", "\n", "\r\n", "*", "-", "🙂", "WOUND"])).map("".join)
)
def test_sections_partition_the_text_after_the_first_heading(text):
    sections = find_sections(text)
    assert all(
        section.start < section.body <= section.end and text.startswith(section.heading, section.start)
        for section in sections
    )
    assert [section.end for section in sections] == [*(section.start for section in sections[1:]), len(text)][
        : len(sections)
    ]
