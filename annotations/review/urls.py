"""Routes of the inbox and consistency pages, and of their API."""

from django.urls import path

from annotations.corpus.views import ProjectPage
from annotations.review.api import decisions, findings, phrases, quality, second_opinions

_inbox = ProjectPage.as_view(title="Possible errors", script="js/review/inbox.js", stylesheet="css/review.css")
_consistency = ProjectPage.as_view(title="Consistency", script="js/review/consistency.js", stylesheet="css/review.css")

urlpatterns = [
    path("projects/<str:project>/inbox/", _inbox, name="inbox"),
    path("projects/<str:project>/consistency/", _consistency, name="consistency"),
]
api_urlpatterns = [
    path("projects/<str:project>/validate/", findings.ValidateApi.as_view()),
    path("projects/<str:project>/comparisons/", findings.ComparisonsApi.as_view()),
    path("projects/<str:project>/drill/", findings.DrillApi.as_view()),
    path("projects/<str:project>/findings/", findings.FindingsApi.as_view()),
    path("projects/<str:project>/findings/summary/", findings.SummaryApi.as_view()),
    path("projects/<str:project>/findings/progress/", findings.ProgressApi.as_view()),
    path("projects/<str:project>/findings/<int:finding>/places/", findings.SupportingOccurrencesApi.as_view()),
    path("projects/<str:project>/findings/<int:finding>/reading/", findings.FindingTokensApi.as_view()),
    path("projects/<str:project>/second-opinions/", second_opinions.SecondOpinionsApi.as_view()),
    path("projects/<str:project>/patterns/", findings.PatternsApi.as_view()),
    path("projects/<str:project>/decisions/", decisions.DecisionsApi.as_view()),
    path("projects/<str:project>/decisions/<int:decision>/undo/", decisions.UndoDecisionApi.as_view()),
    path("projects/<str:project>/fixes/", decisions.FixesApi.as_view()),
    path("projects/<str:project>/places/", phrases.OccurrencesApi.as_view()),
    path("projects/<str:project>/phrases/", phrases.PhrasesApi.as_view()),
    path("projects/<str:project>/quality/", quality.QualityApi.as_view()),
    path("projects/<str:project>/quality/passages/<int:passage>/", quality.PassageApi.as_view()),
]
