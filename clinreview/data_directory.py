"""Initializes the directory that holds an installation's state."""

import secrets
from pathlib import Path

from filelock import FileLock


def load_secret_key(data_directory: Path) -> str:
    """Return the installation's secret key. The first call creates it and `data_directory`, private to this user."""
    key_path = data_directory / "secret_key"
    if not key_path.exists():
        data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(data_directory / "setup.lock"):
            if not key_path.exists():
                temp_path = key_path.with_suffix(".new")
                temp_path.touch(mode=0o600)
                temp_path.write_text(secrets.token_urlsafe(50))
                temp_path.replace(key_path)
    return key_path.read_text()


def save_server_url(data_directory: Path, url: str) -> None:
    (data_directory / "address").write_text(url)


def load_server_url(data_directory: Path) -> str:
    """Return the URL on which `serve` last listened, or an empty string if it has never run."""
    url_path = data_directory / "address"
    return url_path.read_text() if url_path.exists() else ""
