from nlp_engine.experiments.design import (
    Design,
    list_feature_sets,
    plan_next_candidates,
    select_main_candidate,
    validate_design,
)


def test_forward_selection_keeps_a_set_only_if_the_score_rises():
    gains = {"words": 0.7, "numbers": 0, "affixes": 0.1, "sections": -0.05}
    design, scored = validate_design(Design({"concepts": {"features": list(gains)}}, "selection", baseline=True)), []
    while candidates := plan_next_candidates(design, scored):
        scored += [
            (candidate, sum(gains[name] for name in list_feature_sets(candidate.settings))) for candidate in candidates
        ]
    assert [candidate.name for candidate, _ in scored] == [
        "baseline",
        "words",
        "with numbers",
        "with affixes",
        "with sections",
    ]
    assert list_feature_sets(select_main_candidate(design, scored).settings) == ["words", "affixes"]
