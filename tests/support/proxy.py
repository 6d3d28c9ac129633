"""Runs Caddy as a TLS reverse proxy on loopback, and creates clients that trust its certificate."""

import re
import subprocess
from contextlib import contextmanager, suppress

import requests
from requests.adapters import HTTPAdapter

from tests.support.processes import build_environment, find_free_port, run_process, wait_until
from tests.support.shared import ROOT

# Listen on one loopback port only, and leave the system's trust store unchanged.
GLOBAL_OPTIONS = """{
    admin off
    auto_https disable_redirects
    default_bind 127.0.0.1
    local_certs
    skip_install_trust
}
"""


def read_documented_blocks(language):
    """Return the code blocks of docs/deployment.md that are marked with `language`."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL)


class SourceAddressAdapter(HTTPAdapter):
    def __init__(self, source_address):
        self.source_address = source_address
        super().__init__()

    def init_poolmanager(self, *args, **kwargs):
        super().init_poolmanager(*args, source_address=(self.source_address, 0), **kwargs)


class TlsProxy:
    """Runs the documented Caddyfile, with its host and upstream port replaced."""

    def __init__(self, directory):
        self.directory, self.url = directory, f"https://localhost:{find_free_port()}"

    def create_session(self, source_address="127.0.0.1"):
        session = requests.Session()
        session.trust_env = False
        session.verify = str(self.directory / "caddy/pki/authorities/local/root.crt")
        session.mount("https://", SourceAddressAdapter(source_address))
        return session

    @contextmanager
    def forward_to(self, upstream_port):
        [site_block] = read_documented_blocks("caddyfile")
        site_block = site_block.replace("review.example.org", self.url).replace(":8000", f":{upstream_port}")
        self.directory.mkdir()
        (self.directory / "Caddyfile").write_text(GLOBAL_OPTIONS + site_block)
        variables = build_environment(XDG_DATA_HOME=str(self.directory), XDG_CONFIG_HOME=str(self.directory))
        with run_process(["caddy", "run"], variables, cwd=self.directory, stderr=subprocess.DEVNULL) as process:
            wait_until(lambda: process.poll() is not None or self._is_ready())
            assert process.poll() is None, "Caddy exited"
            yield

    def _is_ready(self):
        with suppress(OSError):
            return self.create_session().get(f"{self.url}/health/").ok
        return False
