import json
import re
import subprocess

import yaml
from prometheus_client.parser import text_string_to_metric_families

from support import ROOT
from support.processes import program
from support.stack import unique


def test_metrics_count_what_happened_and_name_no_agent_or_project(stack):
    stack.up().person.resolve(stack.ask(recommend=1, project="secret-project").id, 2)
    stack.ask(options=["OK"], kind="informational")

    text = stack.http(stack.token("prometheus", "viewer")).get("/metrics").text

    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
    values = {(each.name, *each.labels.values()): each.value for each in samples}
    assert values["decide_questions_total",] == 2
    assert values["decide_answers_total", "auto"] == values["decide_answer_seconds_count",] == 1
    assert values["decide_recommendations_total", "overruled"] == 1
    assert values["decide_workers", "beads"] == 1
    assert not re.search("secret-project|db_lead|hq-dec", text)
    assert "Automatically       50% (1 of 2)" in stack.run("status").stdout


def test_promtool_accepts_the_metrics_the_alerts_and_the_dashboards_queries(service, tmp_path):
    promtool, alerts = program("promtool"), ROOT / "deploy/alerts.yml"
    text = service.http(service.token(unique("viewer"), "viewer")).get("/metrics").text
    board = (ROOT / "deploy/grafana-dashboard.json").read_text()
    queries = [panel["targets"][0]["expr"] for panel in json.loads(board)["panels"]]
    rules = [{"record": f"panel{number}", "expr": each} for number, each in enumerate(queries)]
    (tmp_path / "panels.yml").write_text(yaml.dump({"groups": [{"name": "p", "rules": rules}]}))

    subprocess.run([promtool, "check", "metrics"], input=text, text=True, check=True)
    subprocess.run([promtool, "check", "rules", alerts, tmp_path / "panels.yml"], check=True)

    used = set(re.findall(r"decide_\w+", board + alerts.read_text()))
    assert [name for name in used if name not in text] == []
