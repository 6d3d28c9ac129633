"""Validates and matches user names. Names that differ only by case count as the same name."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from nlp_engine.errors import UserError

RESERVED_NAMES = ("gold", "predicted")  # a user's name is also the name of their layer


def find_user(name: str) -> User | None:
    """Return the user whose name is exactly `name`, else the only user whose name differs from it by case.

    Version 0.1 could store both "kim" and "Kim". Each of those accounts matches only its exact spelling.
    """
    if user := User.objects.filter(username=name).first():
        return user
    variants = _find_case_variants(name)
    return User.objects.get(username=variants[0]) if len(variants) == 1 else None


def validate_new_username(name: str) -> None:
    """Raise `UserError` if an account cannot be created with `name`."""
    try:
        User(username=name).clean_fields(exclude=["password"])
    except ValidationError as error:
        raise UserError(f"{name!r} cannot be a user name: use up to 150 letters, digits and @.+-_") from error
    if name != (normalized_name := User.normalize_username(name)):  # the sign-in form normalizes its input
        raise UserError(f"{name!r} cannot be a user name: use its normalized form, {normalized_name!r}.")
    if _fold_name(name) in RESERVED_NAMES or not name.strip("."):
        raise UserError(f"{name!r} cannot be a user name: it is reserved.")
    if variants := _find_case_variants(name):
        raise UserError(
            f"{name!r} differs only by case from the existing account {variants[0]!r}. "
            "Use that spelling for the same person, or choose another name."
        )


def _find_case_variants(name: str) -> list[str]:
    """Return the user names that equal `name` ignoring case. SQLite cannot compare them: it folds only ASCII."""
    folded_name = _fold_name(name)
    usernames = User.objects.order_by("pk").values_list("username", flat=True)
    return [username for username in usernames if _fold_name(username) == folded_name]


def _fold_name(name: str) -> str:
    return User.normalize_username(name).casefold()
