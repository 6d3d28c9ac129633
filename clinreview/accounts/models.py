"""Stores the hashes of API tokens and sign-in links."""

from django.contrib.auth.models import User
from django.db import models


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    name = models.CharField(max_length=100)
    created = models.DateTimeField(auto_now_add=True)
    last_used = models.DateField(null=True)

    def __str__(self) -> str:
        return self.name


class ManagedAccount(models.Model):
    """Allows the managers of `project`, which created `user`, to issue sign-in links for `user`.

    It is deleted, with those links, when the user gets a credential of their own or joins another project.
    """

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    project = models.ForeignKey("corpus.Project", models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"{self.user}, managed by {self.project}"


class SignInLink(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    # Both are null for a link that a command printed.
    managed_account = models.ForeignKey(ManagedAccount, models.CASCADE, null=True, related_name="links")
    issued_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return f"sign-in link {self.pk}"
