"""Signal receivers of the team app."""

from typing import Any

from django.db.models import Count, QuerySet
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from annotations.corpus.models import Membership, Note, NoteSet, Project
from annotations.corpus.signals import note_finished, previewing_deletion
from annotations.team.active_learning import count_completion
from annotations.team.jobs import reorder_queues
from annotations.team.models import Assignment, PendingInvitation
from annotations.training.provenance import find_models_that_read
from annotations.versions.release_files import count_releases
from clinreview.accounts.models import ManagedAccount
from nlp_engine.io.markup import format_count


@receiver(note_finished)
def record_completion_time(*, note_id: int, layer: str, **kwargs: Any) -> None:
    """Store the current time in the assignment of `note_id` to the annotator who owns `layer`."""
    Assignment.objects.filter(note=note_id, user__username=layer).update(last_finished=timezone.now())


@receiver(note_finished)
def schedule_queue_reordering(*, project: Project, **kwargs: Any) -> None:
    """Enqueue a reordering of the queues in `project` once enough notes have been completed."""
    if count_completion(project):
        reorder_queues.enqueue(project, None)


@receiver(previewing_deletion)
def describe_deletion(project: Project, notes: QuerySet[Note], **kwargs: Any) -> list[str]:
    """Return a sentence for each kind of record that would lose `notes`, and for the models that keep their words."""
    sentences = []
    if assignment_count := Assignment.objects.filter(project=project, note__in=notes).count():
        sentences.append(f"{format_count(assignment_count, 'assignment')} will be removed.")
    note_sets = NoteSet.objects.filter(project=project, notes__in=notes).annotate(lost_count=Count("notes"))
    for note_set in note_sets.order_by("-locked", "name"):
        title = "The locked test split" if note_set.locked else "The note set"
        note_count = format_count(note_set.notes.count(), "note")
        sentences.append(f"{title} “{note_set.name}” will lose {note_set.lost_count:,} of its {note_count}.")
    if release_count := count_releases(project):
        sentences.append(f"{format_count(release_count, 'exported version')} will be deleted from the server.")
    if models := find_models_that_read(project, notes):
        model_names = ", ".join(map(str, models))
        sentences.append(f"These models stay, and still hold words of the notes: {model_names}.")
    return sentences


@receiver(post_save, sender=Membership)
def revoke_superseded_links(*, instance: Membership, created: bool, **kwargs: Any) -> None:
    """Revoke other projects' sign-in links when a user joins a project, so that none of them can open it."""
    if created:
        ManagedAccount.objects.filter(user=instance.user_id).exclude(project=instance.project_id).delete()
        PendingInvitation.objects.filter(user=instance.user_id, project=instance.project_id).delete()
