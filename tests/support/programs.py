"""Finds the system programs that the tests need. As a script, it installs or names the missing ones."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE_DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clinreview-tests"
LLAMA_DIRECTORY = CACHE_DIRECTORY / "llama.cpp"


def find_chromium():
    """Return Chromium's path. Its headless shell is preferred, because it needs about half the CPU time."""
    paths = map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser"))
    return os.environ.get("CHROMIUM") or next(filter(None, paths), None)


def find_postgres_directory():
    candidates = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return Path(candidates[-1]).parent if candidates[-1] else None


def find_compose_command():
    """Return the command for Docker Compose, as a plug-in or a standalone program, or None."""
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]) and subprocess.run([*command, "version"], capture_output=True).returncode == 0:
            return command
    return None


def find_llama_server():
    return shutil.which("llama-server") or shutil.which("llama-server", path=LLAMA_DIRECTORY / "bin")


DEBIAN_PACKAGES = {
    "chromium-headless-shell": find_chromium,
    "postgresql": find_postgres_directory,
    "redis-server": lambda: shutil.which("redis-server"),
    "caddy": lambda: shutil.which("caddy"),
    "npm": lambda: shutil.which("npm"),
    "git": lambda: shutil.which("git"),
    "docker-compose": find_compose_command,
}


def install_missing_programs():
    missing = [package for package, find in DEBIAN_PACKAGES.items() if not find()]
    if not missing:
        return
    if not Path("/etc/debian_version").exists():
        sys.exit(f"The tests need these programs. Install them and run this again: {', '.join(missing)}")
    apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "install", "-y", "--no-install-recommends", *missing], check=True)


def install_llama_server():
    """Install llama.cpp from conda-forge. If that is not possible, the test that needs it is skipped."""
    if not find_llama_server() and shutil.which("micromamba"):
        package = "llama.cpp=*=cpu*" if sys.platform == "linux" else "llama.cpp"
        subprocess.run(["micromamba", "create", "-y", "-q", "-p", LLAMA_DIRECTORY, "-c", "conda-forge", package])
    if not find_llama_server():
        print("To test with a real language model, install llama.cpp's llama-server, or micromamba.", file=sys.stderr)


if __name__ == "__main__":
    install_missing_programs()
    install_llama_server()
