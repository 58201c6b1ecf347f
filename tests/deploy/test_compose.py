"""No container engine is needed: Compose validates the file, and its commands run as processes."""

import json
import os
import subprocess

from support import ROOT
from support.processes import RedisServer, eventually, free_port, program

PASSWORD = "only-for-this-test"


def compose(**variables):
    command = [
        program("docker-compose"),
        "--env-file",
        os.devnull,
        "--profile",
        "beads",
        "config",
        "--format",
        "json",
    ]
    env = os.environ | variables
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


def test_there_is_no_default_password():
    refused = compose()
    assert (refused.returncode != 0, "REDIS_PASSWORD" in refused.stderr) == (True, True)


def test_the_commands_and_health_checks_run_the_main_job(stack, tmp_path, postgresql):
    services = json.loads(compose(REDIS_PASSWORD=PASSWORD).stdout)["services"]
    redis, port = services.pop("redis"), str(free_port())
    database = services.pop("postgres")
    assert "ports" not in redis | database
    assert f":{database['environment']['POSTGRES_PASSWORD']}@postgres:" in str(services["archive"])
    assert redis["volumes"][0]["target"] == "/data"

    def here(words):
        return [word.replace("0.0.0.0", "127.0.0.1").replace("7420", port) for word in words]

    def healthy(service):
        check = here(service["healthcheck"]["test"][1:])
        return subprocess.run(check, env=stack.env, capture_output=True).returncode == 0

    with RedisServer(tmp_path / "redis", *redis["command"][1:], password=PASSWORD) as server:
        for name, value in services["api"]["environment"].items():
            stack.env[name] = value.replace("redis:6379", f"127.0.0.1:{server.port}")
        stack.env["DECIDE_SETTINGS"] = str(stack.settings(archive_after="1s").home / "settings")
        stack.env["DECIDE_ARCHIVE_URL"] = postgresql.new_database()
        assert not healthy(services["beads"])
        for service in services.values():
            stack.spawn(*here(service["command"][1:]), stderr=subprocess.DEVNULL)
        for service in services.values():
            eventually(lambda service=service: healthy(service), 60)

        stack.url = f"http://127.0.0.1:{port}"
        person, agent = (
            stack.client(stack.json("token", "create", name, "--role", role)["token"])
            for name, role in (("human", "admin"), ("fleet", "agent"))
        )
        asked = agent.request("Ship it?", ["Yes", "No"])
        person.resolve(asked.id, "Yes")

        eventually(lambda: person.call("GET", "/v1/status")["archive"]["decisions"], equals=1)
        assert agent.wait(asked.id).answer == "Yes"
