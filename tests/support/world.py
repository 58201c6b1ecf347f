"""The rules, run against a dictionary."""

import csv
import secrets
from dataclasses import replace

from decide.domain import errors
from decide.domain.handlers import dispatch
from decide.domain.handlers.answers import Resolve
from decide.domain.handlers.ledger import Environment
from decide.domain.handlers.requests import Ask
from decide.domain.handlers.reversals import Reverse
from decide.domain.handlers.rule_making import AddRule
from decide.domain.handlers.votes import CastVote
from decide.domain.model.actors import Actor
from decide.domain.model.bodies import Reply, Resolution
from decide.domain.model.decision import Decision
from decide.domain.model.people import Person
from decide.domain.model.policies import Policy, PolicySet
from decide.domain.model.question import Question
from decide.domain.model.rule_bodies import NewRule
from decide.domain.model.team import Team
from decide.domain.stored import Work
from decide.domain.tool_calls.rules import Rule
from decide.domain.validation import parse
from decide.domain.views import audit, audit_csv


def person(name="human", role="human", **more):
    return Actor(name=name, role=role, credential=f"token of {name}", **more)


def agent(name="crew/a", credential="fleet"):
    return Actor(name=name, role="agent", credential=credential)


HUMAN, AGENT = person(), agent()


def asking(question="Which?", options=("Red", "Blue"), **fields):
    asked = parse(Question, {"question": question, "options": list(options), **fields})
    return Ask(question=asked.must_offer_a_choice())


def resolving(decision_id, choice=None, authority="person", **reply):
    given = parse(Resolution, {"choice": choice, **reply})
    return Resolve(
        decision_id=decision_id, reply=given.reply, authority=authority, always=given.always
    )


def command(action, by):
    return dispatch.Envelope(id=secrets.token_hex(16), actor=by, command=action, reply_to="test")


class World:
    def __init__(self, people=(), groups=None, projects=None, **env):
        self.records, self.events, self.now = {}, [], 1_800_000_000.0
        team = Team(groups=groups or {}, projects=projects or {})
        self.env = Environment(team=team, **env)
        for name in people:
            self.put(Person(name=name))

    def put(self, record):
        """Adds a person's record, or replaces it."""
        team = self.env.team
        people = {**team.people, record.key: record}
        team = replace(team, people=people, reserved=frozenset(people))
        self.env = replace(self.env, team=team)

    def set_policies(self, *policies):
        team = self.env.team
        in_force = PolicySet.of([parse(Policy, each) for each in policies], team.groups)
        self.env = replace(self.env, team=replace(team, policies=in_force))

    def do(self, action, by=HUMAN):
        """The decision, or the refusal raised."""
        self.now += 1
        sent = command(action, by)
        outcome, events = dispatch.apply_in_memory(self.records, sent, self.now, self.env)
        self.events += events
        self.receipt = outcome.receipt
        if refusal := outcome.receipt.refusal:
            raise errors.named(refusal.code)(refusal.message)
        return outcome.decision

    def ask(self, *args, by=AGENT, **fields):
        return self.do(asking(*args, **fields), by)

    def resolve(self, decision, choice=None, by=HUMAN, **reply):
        reply.setdefault("authority", "person" if by.is_person else "agent")
        return self.do(resolving(decision.id, choice, **reply), by)

    def action(self, args, tool="refund", schema=None, **fields):
        action = {"tool": tool, "args": args, "schema": schema}
        return self.ask(
            fields.pop("question", None), fields.pop("options", ()), action=action, **fields
        )

    def command(self, line, tool="Bash", project="shop", more=None, **fields):
        return self.action({"command": line, **(more or {})}, tool, project=project, **fields)

    def rule(self, by=HUMAN, **fields):
        self.do(AddRule(rule=parse(NewRule, {"tool": "Bash", "project": "shop", **fields})), by)
        return self.records[Rule, self.receipt.rule_id]

    def input(self, schema, **fields):
        return self.ask(fields.pop("question", "Which version?"), (), input=schema, **fields)

    def vote(self, decision, choice, by, authority="person", **more):
        ballot = Reply(choice=choice, **more)
        return self.do(CastVote(decision_id=decision.id, reply=ballot, authority=authority), by)

    def reverse(self, decision, choice=None, by=HUMAN, **more):
        return self.do(Reverse(decision_id=decision.id, reply=Reply(choice=choice, **more)), by)

    def fresh(self, decision):
        return self.records[Decision, decision.id]

    def audit(self, decision):
        happened = [event for event in self.events if event.decision_id == decision.id]
        return audit.entries(self.fresh(decision), happened)

    def audit_rows(self, decision):
        """Its rows in the CSV."""
        lines = audit_csv.lines(self.fresh(decision), self.audit(decision), "")
        return list(csv.DictReader(lines, audit_csv.COLUMNS))

    def blockers(self, work):
        found = self.records.get((Work, work))
        return list(found.blocked_by) if found else []
