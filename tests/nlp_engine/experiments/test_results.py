from nlp_engine.experiments.results import find_pareto_front


def test_pareto_front_omits_dominated_points():
    assert find_pareto_front({1: (10, 0.7), 2: (20, 0.7), 3: (30, 0.8), 4: (5, 0.5), 5: (30, 0.75)}) == [4, 1, 3]
