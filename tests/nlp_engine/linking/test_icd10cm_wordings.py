from nlp_engine.linking import ConceptLinker, icd10cm


def link_phrases(phrases):
    rankings = ConceptLinker().rank_phrases(phrases, "problem", 1)
    return {phrase: ranking.link and ranking.link.id for phrase, ranking in zip(phrases, rankings, strict=True)}


def test_every_everyday_wording_gets_its_code_which_the_tabular_list_has():
    expected_codes = icd10cm.load_wordings()
    assert link_phrases(list(expected_codes)) == expected_codes
    terminology = ConceptLinker().get_terminology("problem")
    assert [code for code in expected_codes.values() if terminology.get_name(code).endswith(" NOS")] == []


def test_a_wording_tolerates_modifiers_and_an_everyday_word_implies_no_detail():
    expected_codes = {
        "mild numbness": "R20.0",
        "acute distress": None,
        "foot": None,
        "acute bronchitis": "J20.9",
    }
    assert link_phrases(list(expected_codes)) == expected_codes
