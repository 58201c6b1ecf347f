"""The recipe of docs/deploying.md: HTTPS through a real nginx, from e-mail to answer."""

import re
import ssl
import subprocess

import httpx

from support import ROOT
from support.processes import certificate, eventually, free_port, program


def test_a_phone_answers_through_https(stack, smtp, tmp_path):
    nginx, port = program("nginx", "/usr/sbin/nginx"), free_port()
    public, trusted = f"https://localhost:{port}", certificate(tmp_path)
    stack.env["DECIDE_PUBLIC_URL"] = public
    stack.settings(group_wait=0, contacts={"human": {"email": smtp.url()}}).up()
    site = (ROOT / "deploy/nginx.conf").read_text()
    site = site.replace("/etc/letsencrypt/live/decide.example.com", str(tmp_path))
    site = site.replace("443", f"127.0.0.1:{port}").replace("http://127.0.0.1:7420", stack.url)
    folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{each}_temp_path {tmp_path};" for each in folders)
    top = f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
    (tmp_path / "nginx.conf").write_text(f"{top} http {{ {temporary}\n{site} }}")

    proxy = subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"])
    try:
        trust = ssl.create_default_context(cafile=trusted)
        phone = httpx.Client(verify=trust, base_url=public, follow_redirects=True)
        eventually(
            lambda: phone.get("/readyz").status_code, errors=(httpx.TransportError,), equals=200
        )
        asked, risky = stack.ask(), stack.ask(kind="destructive")
        remote = {"DECIDE_URL": public, "DECIDE_TOKEN": stack.stored["agent_token"]}
        waiter = stack.spawn("wait", asked.id, env=remote | {"SSL_CERT_FILE": str(trusted)})
        answering, reading = (
            re.search(r"https://\S+", smtp.wait_for(each.question).get_content())[0]
            for each in (asked, risky)
        )

        assert "✓ Sessions" in phone.post(answering, data={"choice": "2"}).text
        assert waiter.communicate(timeout=30)[0] == "Sessions\n"
        assert phone.get(reading).url.path == "/signin"
        joined = phone.post(stack.json("invite", "human")["url"])
        assert "Secure" in joined.history[0].headers["Set-Cookie"]
        assert risky.question in phone.get(reading).text
        with phone.stream("GET", "/live") as live:
            assert next(live.iter_lines()).startswith("data: ")
    finally:
        proxy.terminate()
        proxy.wait()
