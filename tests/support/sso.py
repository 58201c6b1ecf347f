"""An identity provider, and a browser that signs in through it."""

import json
import subprocess

import httpx
import pytest

from support import ROOT
from support.processes import eventually, free_port, program

CLIENT_SECRET = "only-for-tests"


class Provider:
    def __init__(self, service_url):
        if not (ROOT / "node_modules/oidc-provider").exists():
            pytest.skip("oidc-provider is not installed: run `npm ci`")
        port = free_port()
        self.issuer = f"http://127.0.0.1:{port}"
        script = ROOT / "tests/support/oidc_provider.mjs"
        self._command = [program("node"), script, str(port), f"{service_url}/signin-sso/callback"]

    def __enter__(self):
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        self._process = subprocess.Popen(self._command, **quiet)
        eventually(lambda: httpx.get(f"{self.issuer}/jwks").is_success, errors=(httpx.HTTPError,))
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()


def browser_of(stack, sub, groups, email=None, verified=True, **more):
    """A browser whose user the provider knows by these claims."""
    claims = {"sub": sub, "groups": groups, **more}
    claims |= {"email": email, "email_verified": verified} if email else {}
    return stack.http(cookies={"claims": json.dumps(claims).encode().hex()}, follow_redirects=True)
