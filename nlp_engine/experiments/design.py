"""The design of an experiment, and the candidate settings that it runs."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from nlp_engine.document import FrozenStruct, Task
from nlp_engine.encoder import ENCODER_METHOD
from nlp_engine.errors import UserError
from nlp_engine.evaluation.scores import POOLED
from nlp_engine.methods import get_method, get_methods, merge_settings, parse_settings
from nlp_engine.tasks import TASK_SPECS

ExperimentKind = Literal["cross-validation", "selection", "ablation", "window", "methods", "curve", "seeds", "curation"]
SettingsByTask = dict[Task, dict[str, Any]]

EXPERIMENT_KINDS: dict[ExperimentKind, str] = {
    "cross-validation": "Score these settings",
    "selection": "Add one kind of clue at a time, and keep it if the score rises",
    "ablation": "Leave out one kind of clue at a time",
    "window": "Try reading 3 to 7 words of context",
    "methods": "Compare the task's methods",
    "curve": "Learn from more and more of the notes",
    "seeds": "Repeat with other random choices, and test against the baseline",
    "curation": "Compare with an earlier gold or lexicon",
}
SINGLE_TASK_KINDS = ("selection", "ablation", "window", "methods")
CURVE_FRACTIONS = (0.1, 0.25, 0.5, 0.75, 1.0)
MODEL_NAME, BASELINE_NAME = "model", "baseline"

_VARIED_SETTINGS = {"selection": "features", "ablation": "features", "window": "window"}  # by experiment kind
# By task and method: the name of a published variant, the feature set that it omits, and the ones that it keeps.
_PUBLISHED_VARIANTS = {("labels", "cnn"): ("cnn, words only", "concepts", ["triggers"])}


class Design(FrozenStruct, frozen=True, omit_defaults=False):
    """`settings` has an entry for each task to run. Each task reads the gold of the tasks that it depends on."""

    settings: SettingsByTask
    kind: ExperimentKind = "cross-validation"
    folds: Annotated[int, Meta(ge=2, le=50)] = 10
    seed: Annotated[int, Meta(ge=0, le=10**9)] = 0
    baseline: bool = False
    repeats: Annotated[int, Meta(ge=2, le=30)] = 5  # for "seeds"
    earlier_gold: str = ""  # for "curation"
    earlier_lexicon: str = ""

    @property
    def score_key(self) -> str:
        """The entry of the scores by which candidates are compared."""
        return "overall" if len(self.settings) > 1 else next(iter(self.settings))


class Candidate(FrozenStruct, frozen=True, omit_defaults=False):
    """One configuration that an experiment trains and scores."""

    name: str
    settings: SettingsByTask
    seed: int
    share: float = 1.0  # the fraction of the training notes that it uses
    gold: str = ""  # the version that it trains on, if not the experiment's; it is scored against the experiment's
    lexicon: str = ""


type ScoredCandidates = Sequence[tuple[Candidate, float]]


def validate_design(design: Design) -> Design:
    """Validate `design`, and return it with every default filled in, so that it is unaffected if defaults change."""
    has_several_tasks = len(design.settings) > 1
    if not design.settings or (has_several_tasks and not design.settings.keys() <= set(POOLED)):
        raise UserError(f"Choose one task, or several of {', '.join(POOLED[:-1])} and {POOLED[-1]}.")
    if has_several_tasks and design.kind in SINGLE_TASK_KINDS:
        raise UserError(f"An experiment of the kind {design.kind} takes one task.")
    if design.kind == "curation" and not (design.earlier_gold or design.earlier_lexicon):
        raise UserError("Choose an earlier gold version or lexicon to compare with.")
    complete_settings: SettingsByTask = {}
    for task, choices in design.settings.items():
        settings = msgspec.structs.asdict(parse_settings(task, choices))
        get_method(task, settings["method"]).require_trainable()
        if settings.get("features") == ():
            raise UserError("Choose at least one feature set.")
        if (varied_setting := _VARIED_SETTINGS.get(design.kind)) and varied_setting not in settings:
            raise UserError(f"The models for {task} have no {varied_setting}.")
        complete_settings[task] = msgspec.json.decode(msgspec.json.encode(settings))
    return replace(design, settings=complete_settings)


def plan_next_candidates(design: Design, scored: ScoredCandidates) -> list[Candidate]:
    """Return the candidates of `design` to run after `scored`. Only forward selection takes more than one round."""
    model = Candidate(MODEL_NAME, design.settings, design.seed)
    baseline_settings = {
        task: merge_settings(task, settings, TASK_SPECS[task].baseline) for task, settings in design.settings.items()
    }
    baseline = replace(model, name=BASELINE_NAME, settings=baseline_settings)
    baselines = [baseline] if design.baseline and not scored else []
    if design.kind == "selection":
        return baselines + _plan_selection_step(model, [pair for pair in scored if pair[0].name != BASELINE_NAME])
    if scored:
        return []
    if design.kind == "seeds":
        return [
            replace(candidate, name=f"{candidate.name}, seed {seed}", seed=seed)
            for candidate in (baseline, model)
            for seed in range(design.seed, design.seed + design.repeats)
        ]
    return baselines + _build_variants(design, model)


def select_main_candidate(design: Design, scored: ScoredCandidates) -> Candidate:
    """Return the best of `scored` if `design` chooses among settings, and otherwise the one with its own settings."""
    contenders = [pair for pair in scored if not pair[0].name.startswith(BASELINE_NAME)]
    if design.kind in ("selection", "window", "methods"):
        return max(contenders, key=lambda pair: pair[1])[0]
    return contenders[-1 if design.kind in ("curve", "curation") else 0][0]


def list_feature_sets(settings: Mapping[Task, Mapping[str, Any]]) -> list[str]:
    """Return the distinct feature sets that any task in `settings` uses."""
    return list(dict.fromkeys(name for choices in settings.values() for name in choices.get("features", ())))


def _build_variants(design: Design, model: Candidate) -> list[Candidate]:
    """Return the variants of `model` that an experiment of one round compares."""
    features = list_feature_sets(design.settings)
    match design.kind:
        case "ablation" if len(features) > 1:
            variants = [model]
            for omitted in features:
                remaining = [name for name in features if name != omitted]
                variants.append(_derive_candidate(model, f"without {omitted}", features=remaining))
            return variants
        case "window":
            return [_derive_candidate(model, f"window {size}", window=size) for size in range(3, 8)]
        case "methods":
            return _build_method_variants(model)
        case "curve":
            return [replace(model, name=f"{size:.0%} of the notes", share=size) for size in CURVE_FRACTIONS]
        case "curation":
            earlier = replace(model, name="before", gold=design.earlier_gold, lexicon=design.earlier_lexicon)
            return [earlier, replace(model, name="after")]
    return [model]


def _build_method_variants(model: Candidate) -> list[Candidate]:
    """Return a candidate for each comparable method of the one task of `model`.

    If `model` is an encoder, which is too slow to be compared by default, it is added both alone and as it is.
    """
    [(task, settings)] = model.settings.items()
    variants = []
    for name, method in get_methods(task).items():
        if not (method.is_trainable and method.is_compared):
            continue
        if published_variant := _PUBLISHED_VARIANTS.get((task, name)):
            title, omitted, features = published_variant
            if omitted in list_feature_sets(model.settings):
                variants.append(_derive_candidate(model, title, method=name, features=features))
        variants.append(_derive_candidate(model, name, method=name))
    if settings["method"] == ENCODER_METHOD:
        variants.append(_derive_candidate(model, f"{ENCODER_METHOD}, alone", encoder_weight=1))
        if settings["encoder_weight"] != 1:
            variants.append(replace(model, name=f"{ENCODER_METHOD}, averaged"))
    return variants


def _plan_selection_step(model: Candidate, scored: ScoredCandidates) -> list[Candidate]:
    """Return the best of `scored` plus the next feature set of `model`, or nothing once all have been tried."""
    available = list_feature_sets(model.settings)
    if len(scored) == len(available):
        return []
    selected = list_feature_sets(max(scored, key=lambda pair: pair[1])[0].settings) if scored else []
    added = available[len(scored)]
    return [_derive_candidate(model, f"with {added}" if scored else added, features=[*selected, added])]


def _derive_candidate(candidate: Candidate, name: str, **changes: Any) -> Candidate:
    """Return `candidate` under `name`, with `changes` applied to the settings of each task."""
    settings = {task: merge_settings(task, choices, changes) for task, choices in candidate.settings.items()}
    return replace(candidate, name=name, settings=settings)
