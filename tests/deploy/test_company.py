"""docs/guides/company.md from end to end. The chart's commands run as processes."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from pathlib import Path

import httpx
import pytest
import yaml
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from packaging.requirements import Requirement

from support import ROOT
from support.processes import RedisServer, eventually, free_port, program
from support.sso import CLIENT_SECRET, Provider, browser_of

GUIDE = (ROOT / "docs/guides/company.md").read_text()
CHART = ROOT / "deploy/helm"


def block(language):
    return re.search(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def rendered(values):
    text = run(program("helm"), "template", "decide", CHART, "-f", "-", input=values)
    return [each for each in yaml.safe_load_all(text) if each]


def test_the_chart_is_valid_and_holds_no_secret(tmp_path):
    (values := tmp_path / "values.yaml").write_text(block("yaml"))
    run(program("helm"), "lint", "--strict", CHART, "-f", values)
    objects = rendered(block("yaml"))
    (manifest := tmp_path / "all.yaml").write_text(yaml.safe_dump_all(objects))

    run(Path(sys.executable).with_name("kubernetes-validate"), "--strict", manifest)

    assert {each["kind"] for each in objects} == {
        "ConfigMap",
        "Deployment",
        "Ingress",
        "Job",
        "Service",
    }
    for pod in (
        each["spec"]["template"]["spec"] for each in objects if "template" in each.get("spec", {})
    ):
        assert (
            pod["securityContext"]["runAsNonRoot"] and pod["containers"][0]["resources"]["limits"]
        )


@pytest.mark.parametrize("mistake", ["publicUrl=decide.example.com", "env.SIZE=20000000"])
def test_values_that_would_not_work_are_refused_by_name(mistake):
    command = [program("helm"), "template", CHART, "-f", "-", "--set", mistake]

    done = subprocess.run(command, input=block("yaml"), capture_output=True, text=True)

    assert done.returncode and re.split("[.=]", mistake)[0] in done.stderr


def test_the_migration_job_stops_an_upgrade_to_bad_settings(stack):
    stack.settings(kep_for="30d")

    assert "kep_for" in stack.run("doctor", "--migrate", code=2).stderr


def with_dependencies(requirements):
    """The installed distributions that these requirements bring, with no extras."""
    for requirement in map(Requirement, requirements or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield requirement.name.replace("-", "_")
            yield from with_dependencies(metadata.requires(requirement.name))


@pytest.fixture(scope="module")
def client_only(tmp_path_factory):
    """An empty environment with the client from a git URL, and only the libraries that it names."""
    folder = tmp_path_factory.mktemp("client")
    copy, venv = folder / "copy", folder / "venv"
    copy.mkdir()
    run("cp", "-r", *(ROOT / name for name in ("client", "shared", "services", ".gitignore")), copy)
    git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (("init", "-q"), ("add", "."), ("commit", "-qm", "Test")):
        run(*git, *step)
    pip = (sys.executable, "-m", "pip")
    offline = ("--quiet", "--no-deps", "--no-index")
    source = f"git+file://{copy}#subdirectory=client"
    run(*pip, "wheel", *offline, "--no-build-isolation", "--wheel-dir", folder, source)
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(*pip, "--python", venv / "bin/python", "install", *offline, *folder.glob("*.whl"))
    packages = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    [own] = metadata.distributions(path=[str(packages)])
    for library in map(metadata.distribution, set(with_dependencies(own.requires))):
        for name in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            run("cp", "-r", library.locate_file(name), packages)
    return venv, packages


def test_the_client_is_small_and_says_what_needs_more(client_only):
    venv, packages = client_only

    def refusal(*command):
        return subprocess.run(
            [venv / "bin" / command[0], *command[1:]], capture_output=True, text=True
        ).stderr

    assert len(list(packages.glob("*.dist-info"))) <= 10
    assert sum(file.stat().st_size for file in packages.rglob("*") if file.is_file()) < 10_000_000
    assert "request" in run(venv / "bin/decide", "--help")
    assert "needs the whole product" in refusal("decide", "up")
    assert "its extra `all`" in refusal("decide", "mcp")
    assert "its extra `testing`" in refusal("python", "-c", "import decide.client.testing")


def test_both_packages_have_one_version_and_agree_on_their_libraries():
    whole, client = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]
        for folder in (".", "client")
    )

    def libraries(project):
        extras = (each for extra in project["optional-dependencies"].values() for each in extra)
        named = [*project["dependencies"], *extras]
        return {re.sub(r"\[.*]", "", each) for each in named if "decision-beads" not in each}

    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert whole["version"] == client["version"] == chart["appVersion"]
    assert libraries(client) <= libraries(whole)


@pytest.fixture
def collector():
    """An OTLP endpoint. Yields its URL, and the bodies that it has received."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


def span_names(bodies, trace_id):
    requests = map(ExportTraceServiceRequest.FromString, list(bodies))
    scopes = (s for each in requests for spans in each.resource_spans for s in spans.scope_spans)
    return {
        span.name for scope in scopes for span in scope.spans if span.trace_id.hex() == trace_id
    }


@pytest.mark.timeout(300)
def test_the_guide_leads_to_a_traced_call_that_finance_approves(
    collector, stack, tmp_path, postgresql, client_only
):
    port = str(free_port())
    stack.url = f"http://127.0.0.1:{port}"
    with RedisServer(tmp_path / "redis") as redis, Provider(stack.url) as provider:
        values = block("yaml").replace("https://decide.example.com", stack.url)
        values = values.replace("https://login.example.com", provider.issuer)
        objects = {
            e["metadata"]["name"]: e
            for e in rendered(values.replace("http://collector:4318", collector[0]))
        }
        settings = json.loads(objects["decide-settings"]["data"]["decisions.json"])
        containers = {
            name.removeprefix("decide-"): each["spec"]["template"]["spec"]["containers"][0]
            for name, each in objects.items()
            if each["kind"] in ("Deployment", "Job")
        }
        secret = {"DECIDE_REDIS_URL": redis.url, "DECIDE_ARCHIVE_URL": postgresql.new_database()}
        secret |= {"DECIDE_HISTORY_KEY": "k" * 64, "OIDC_SECRET": CLIENT_SECRET}
        secret["SMTP_URL"] = f"mailto://127.0.0.1:{free_port()}?from=decide@example.com"
        assert set(re.findall(r"--from-literal (\w+)", GUIDE)) == secret.keys()
        stack.env |= secret | {each["name"]: each["value"] for each in containers["api"]["env"]}
        stack.env["DECIDE_SETTINGS"] = str(stack.settings(**settings).home / "settings")

        stack.run(*containers.pop("migration")["command"][1:])
        with (log := tmp_path / "log").open("a") as stderr:
            for each in containers.values():
                words = [
                    word.replace("0.0.0.0", "127.0.0.1").replace("7420", port)
                    for word in each["command"]
                ]
                stack.spawn(*words[1:], stderr=stderr)
        probe = containers["api"]["readinessProbe"]["httpGet"]["path"]
        eventually(lambda: stack.http().get(probe).is_success, 90, errors=(httpx.HTTPError,))
        probe = containers["archive"]["livenessProbe"]["exec"]["command"]
        on_the_path = stack.env | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
        eventually(lambda: run(*probe, env=on_the_path), 90, contains="archive@")
        assert subprocess.run(
            [*probe[:2], probe[2].replace("archive", "bridge")], env=on_the_path
        ).returncode
        run(*probe, env=on_the_path | {"DECIDE_REDIS_URL": f"redis://127.0.0.1:{free_port()}"})

        finance = browser_of(stack, "fay", ["finance"], "fay@example.com")
        csrf = re.search(r'name="csrf" value="(\w+)"', finance.get("/signin-sso").text)[1]
        commands = re.findall(r"kubectl exec \S+ -- decide (.*)", GUIDE)
        agents_token, viewers_token = (stack.json(*each.split())["token"] for each in commands)
        agent = stack.client(agents_token)
        trace_id = "ab" * 16
        env = {"DECIDE_URL": stack.url, "DECIDE_TOKEN": agents_token, "HOME": str(tmp_path)}
        env["TRACEPARENT"] = f"00-{trace_id}-{'cd' * 8}-01"
        script = [client_only[0] / "bin/python", "-c", block("python")]
        with subprocess.Popen(
            script, env=env, stdout=subprocess.PIPE, text=True, cwd=tmp_path
        ) as refunding:
            try:
                [asked] = eventually(agent.list)
                finance.post(f"/d/{asked.id}/answer", data={"csrf": csrf, "choice": 1})
                assert refunding.communicate(timeout=30)[0] == "{'amount': 900}\n"
            finally:
                refunding.kill()

        assert (asked.policy, asked.assignees) == ("refunds", ["fay@example.com"])
        assert "decide_" in stack.http(viewers_token).get("/metrics").text
        assert stack.json("doctor", "--verify-history")["ok"]
        whole = {f"decide {name}" for name in ("ask", "requested", "notice", "resolved", "used")}
        eventually(lambda: span_names(collector[1], trace_id), equals=whole)
        assert trace_id in log.read_text() and b"refund" not in b"".join(collector[1])

        with TracerProvider().get_tracer("agent").start_as_current_span("work") as span:
            agent.request(action={"tool": "refund", "args": {"amount": 5}})
        on_the_stream = {
            "json": json.dumps({"requested_by": "a", "question": "Q?", "options": ["A", "B"]})
        }
        redis.client.xadd(
            "decide:requests",
            on_the_stream | {"traceparent": env["TRACEPARENT"].replace("ab", "ef")},
        )
        for other_id in (f"{span.get_span_context().trace_id:032x}", "ef" * 16):
            eventually(
                lambda own=other_id: span_names(collector[1], own), contains="decide requested"
            )
