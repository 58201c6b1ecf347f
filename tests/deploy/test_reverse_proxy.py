"""The recipe of docs/guides/deploying.md: HTTPS through a real nginx, from e-mail to answer."""

import contextlib
import re
import shlex
import socket
import ssl
import subprocess

import httpx

from decide.local.listener import raise_file_limit
from support import ROOT
from support.processes import certificate, eventually, free_port, program

RECIPE = (ROOT / "docs/guides/deploying.md").read_text()


def test_a_phone_answers_through_https(stack, smtp, tmp_path):
    nginx, port = program("nginx", "/usr/sbin/nginx"), free_port()
    public, trusted = f"https://localhost:{port}", certificate(tmp_path)
    stack.env["DECIDE_PUBLIC_URL"] = public
    stack.settings(group_wait=0, contacts={"human": {"email": smtp.url()}}).up()
    site = (ROOT / "deploy/nginx.conf").read_text()
    site = site.replace("/etc/letsencrypt/live/decide.example.com", str(tmp_path))
    site = site.replace("443", f"127.0.0.1:{port}").replace("http://127.0.0.1:7420", stack.url)
    assert "X-Forwarded-For $remote_addr" in site
    folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{each}_temp_path {tmp_path};" for each in folders)
    as_debian_has_it = "events {\nworker_connections 768;\n}"
    top = f"daemon off; master_process off; pid {tmp_path}/pid;\n{as_debian_has_it}"
    (tmp_path / "nginx.conf").write_text(f"{top} http {{ {temporary}\n{site} }}")
    raising = re.search(r"^sed .* (?=/etc/nginx/nginx.conf)", RECIPE, re.MULTILINE)[0]
    subprocess.run([*shlex.split(raising), tmp_path / "nginx.conf"], check=True)
    raise_file_limit()

    proxy = subprocess.Popen([nginx, "-e", "stderr", "-c", tmp_path / "nginx.conf"])
    try:
        trust = ssl.create_default_context(cafile=trusted)
        phone = httpx.Client(verify=trust, base_url=public, follow_redirects=True)

        def waiting(asked):
            plain = socket.create_connection(("127.0.0.1", port), 60)
            connection = trust.wrap_socket(plain, server_hostname="localhost")
            token = stack.stored["agent_token"]
            headers = f"Host: localhost\r\nAuthorization: Bearer {token}\r\n\r\n"
            connection.sendall(
                f"GET /v1/decisions/{asked.id}?wait=90 HTTP/1.1\r\n{headers}".encode()
            )
            return connection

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

        with contextlib.ExitStack() as connections:
            waits = [connections.enter_context(waiting(asked)) for _ in range(1000)]
            assert "✓ Sessions" in phone.post(answering, data={"choice": "2"}).text
            assert {each.recv(12) for each in waits} == {b"HTTP/1.1 200"}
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
