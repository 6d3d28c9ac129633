"""The real settings with a fast password hasher, for a server that receives a dozen wrong passwords."""

from clinreview.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
