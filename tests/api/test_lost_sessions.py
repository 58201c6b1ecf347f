"""A session whose machine has gone, so that nothing reports its end."""

from support.processes import eventually
from support.stack import unique


def test_a_session_whose_heartbeats_stop_is_lost_and_its_person_is_told_once(service):
    name = unique("s")
    service.agent.report_session(name, state="working", task=f"Task {name}")
    service.agent.call("POST", f"/v1/sessions/{name}/heartbeat")
    key = service.person.get_session(name)["key"]

    service.redis.zincrby("decide:session-heartbeats", -25, key)  # Saves waiting for the silence.

    eventually(lambda: service.person.get_session(name)["state"], 35, equals="lost")
    told = eventually(lambda: [e for e in service.person.mail(limit=0) if name in e["body"]])
    assert ["was lost" in each["subject"] for each in told] == [True]
    assert f"Task {name}" in service.run("agents").stdout
    assert "The agent was lost." in service.run("agents", "show", name).stdout
