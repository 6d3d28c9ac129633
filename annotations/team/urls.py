"""Routes of the team app."""

from django.urls import path

from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectPage
from annotations.team.api import agreement, audit, members, note_sets
from annotations.team.pages import InvitationPage

_PAGES = {
    "team": ("People and work", Permission.READ_ALL),
    "queue": ("My queue", Permission.ANNOTATE),
    "agreement": ("Agreement", Permission.READ_ALL),
    "audit": ("Audit", Permission.MANAGE),
}
_API_VIEWS = {
    "members/": members.MembersApi,
    "members/<str:member>/": members.MemberApi,
    "invitations/": members.InvitationsApi,
    "members/<str:member>/link/": members.LinkApi,
    "members/<str:member>/withdraw/": members.WithdrawApi,
    "assignments/": members.AssignApi,
    "active-learning/": members.ActiveLearningApi,
    "queue/": members.QueueApi,
    "sets/": note_sets.SetsApi,
    "sets/<str:name>/": note_sets.SetApi,
    "agreement/": agreement.AgreementApi,
    "agreement/disputes/": agreement.DisputesApi,
    "accept-agreed/": agreement.AcceptAllAgreedApi,
    "notes/<int:note>/accept-agreed/": agreement.AcceptAgreedApi,
    "audit/": audit.AuditApi,
    "audit/actions/": audit.AuditActionsApi,
    "audit/export/": audit.AuditExportApi,
    "delete-notes/": audit.DeleteNotesApi,
    "delete/": audit.DeleteProjectApi,
}

urlpatterns = [
    path("sign-in/invitation/<str:key>/", InvitationPage.as_view(), name="invitation"),
    *(
        path(
            f"projects/<str:project>/{name}/",
            ProjectPage.as_view(title=title, required_permission=permission, script=f"js/team/{name}.js"),
            name=name,
        )
        for name, (title, permission) in _PAGES.items()
    ),
]
api_urlpatterns = [path(f"projects/<str:project>/{route}", view.as_view()) for route, view in _API_VIEWS.items()]
