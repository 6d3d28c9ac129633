"""Lists the topics of a project's document labels, and saves their triggers."""

from django.http import Http404
from msgspec.structs import asdict

from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Project
from annotations.labels.models import TopicTriggers
from annotations.labels.schemas import Topic
from annotations.labels.settings import load_saved_triggers
from nlp_engine.errors import StaleEdit, UserError
from nlp_engine.labels.sources import get_configured_triggers
from nlp_engine.labels.terms import Triggers, parse_term
from nlp_engine.labels.topics import Label, build_labels

MAX_TERM_COUNT = 2_000


def list_topics(project: Project) -> list[Topic]:
    """Return each topic of `project` with its labels and the source of its triggers."""
    saved = load_saved_triggers(project)
    topics: dict[str, Topic] = {}
    for label in build_labels(project.schema):
        for name in label.topics:
            topic = topics.setdefault(name, Topic(name, [], get_configured_triggers(name, saved)[0], False))
            topic.labels.append(label.name)
            topic.has_intuitive |= label.is_intuitive
            if not label.is_status:
                topic.value = label.topics[name]
                topic.is_negated_value = topic.value == label.negated_value
    return list(topics.values())


def get_topic_labels(project: Project, topic: str) -> list[Label]:
    """Return the document labels of `project` that have `topic`. Raise `Http404` if there are none."""
    if labels := [label for label in build_labels(project.schema) if topic in label.topics]:
        return labels
    raise Http404("No document label of this project has that topic.")


def validate_triggers(triggers: Triggers) -> Triggers:
    """Return `triggers` without blank or repeated terms. Raise `UserError` if they are malformed or too many."""
    terms_by_field = {}
    for field, terms in asdict(triggers).items():
        normalized = (" ".join(term.split()) for term in terms)
        terms_by_field[field] = tuple(dict.fromkeys(filter(None, normalized)))
    if (count := sum(map(len, terms_by_field.values()))) > MAX_TERM_COUNT:
        raise UserError(f"A topic may have {MAX_TERM_COUNT:,} triggers, and this has {count:,}.")
    for terms in terms_by_field.values():
        for term in terms:
            parse_term(term)
    return Triggers(**terms_by_field)


def get_trigger_version(project: Project, topic: str) -> int:
    """Return the version of the saved triggers of `topic`, or 0 if there are none."""
    return TopicTriggers.objects.filter(project=project, topic=topic).values_list("version", flat=True).first() or 0


def save_triggers(project: Project, topic: str, triggers: Triggers, version: int) -> None:
    """Save `triggers` for `topic`. Raise `StaleEdit` unless `version` is the current one."""
    get_topic_labels(project, topic)
    with project_transaction(project.pk):
        if version != get_trigger_version(project, topic):
            raise StaleEdit(
                "Someone else has changed these triggers. Copy your lines, reload the page and add them again."
            )
        fields = asdict(validate_triggers(triggers)) | {"version": version + 1}
        TopicTriggers.objects.update_or_create(project=project, topic=topic, defaults=fields)


def delete_triggers(project: Project, topic: str) -> None:
    get_topic_labels(project, topic)
    TopicTriggers.objects.filter(project=project, topic=topic).delete()
