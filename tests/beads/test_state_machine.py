"""The store against a plain model of the lifecycle, with redelivery, on a real Redis."""

import asyncio
from dataclasses import dataclass, field

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from decide.domain.handlers.assignees import Assign
from decide.domain.handlers.cancellations import Cancel
from decide.domain.handlers.releases import Release
from decide.domain.handlers.reminders import Remind
from decide.domain.handlers.reversals import Reverse
from decide.domain.handlers.votes import CastVote
from decide.domain.model.actors import SERVICE
from decide.domain.model.bodies import Reply
from decide.domain.stored import Work
from decide.store.archive import access
from decide.store.decisions import records
from decide.store.server.connection import connect
from support import auditing
from support.store import Store
from support.world import agent, asking, command, person, resolving

WORK, PEOPLE = ("w1", "w2"), ("ana", "ben", "cai")
picks, choices = st.integers(0, 50), st.sampled_from([1, 2])
people, repeats = st.sampled_from(PEOPLE), st.sampled_from(["once", "claimed", "resent"])


@dataclass
class Model:
    id: str
    gate: bool
    work: set
    assignees: tuple = ()
    quorum: int = 1
    after: "Model | None" = None
    topic: bool = False
    status: str = "pending"
    chosen: int = -1
    holding: bool = True
    votes: dict = field(default_factory=dict)
    releasers: set = field(default_factory=set)
    source: "Model | None" = None
    reverses: "Model | None" = None
    proposer: str | None = None
    successor: "Model | None" = None

    def is_for(self, name):
        return not self.assignees or name in self.assignees

    def is_open_to(self, name):
        waits = self.after and self.after.status == "pending"
        return self.status == "pending" and not waits and self.is_for(name)

    def current(self):
        return self.successor.current() if self.successor else self


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, url, archive):
        super().__init__()
        self.runner = asyncio.Runner()
        access.close()
        for each in archive.parent.glob(f"{archive.name}*"):
            each.unlink()
        self.store = self.runner.run(Store.empty(connect(url)))
        self.all, self.keys, self.open_topic, self.standing = [], {}, None, None

    def teardown(self):
        self.runner.run(self.store.redis.aclose())
        self.runner.close()

    def send(self, action, by, repeat):
        async def deliver():
            sent = await self.store.publish(command(action, by))
            taken = await self.store.consumer.read(None)
            await self.store.worker.process(taken)
            if repeat == "claimed":
                await self.store.worker.process(taken)
            elif repeat == "resent":
                await self.store.publish(sent)
            await self.store.drain()
            return await self.store.receipt(sent)

        return self.runner.run(deliver())

    def attempt(self, allowed, action, name, repeat):
        receipt = self.send(action, person(name), repeat)
        assert (receipt.refusal is None) == bool(allowed), receipt
        return allowed and receipt

    def pick(self, number):
        return self.all[number % len(self.all)]

    def settle(self, one, choice):
        one.status, one.chosen, one.holding = "resolved", choice, one.gate and choice != 1
        old = one.reverses
        replaces = old and not old.successor and old.chosen != choice
        if replaces:
            copies = [
                e for e in self.all if e.source is old or (e.reverses is old and e is not one)
            ]
            for each in [old, *(e for e in copies if e.status == "resolved")]:
                each.status, each.successor, each.holding = "superseded", one, False
                one.work |= each.work
        if one.topic and (not old or (replaces and self.standing is old)):
            self.standing = one

    @rule(
        gate=st.booleans(),
        work=st.sets(st.sampled_from(WORK)),
        panel=st.sampled_from([((), 1), (("ana",), 1), (("ana", "ben"), 2), ((), 2)]),
        after=st.none() | picks,
        repeat=repeats,
    )
    def ask(self, gate, work, panel, after, repeat):
        earlier = self.pick(after).current() if self.all and after is not None else None
        fields = {
            "blockers": sorted(work),
            "assignees": panel[0],
            "after": [earlier.id] if earlier else [],
        }
        fields |= {"kind": "destructive", "approve": [1]} if gate else {}
        fields |= {"quorum": 2} if panel[1] > 1 else {}
        action = asking(f"Q{len(self.all)}", key=str(len(self.all)), **fields)
        made = self.send(action, agent(), repeat).decision_id
        self.all.append(Model(made, gate, set(work), *panel, earlier))
        self.keys[self.all[-1].id] = action

    @rule(work=st.sets(st.sampled_from(WORK)), fresh=st.booleans(), asker=picks, repeat=repeats)
    def ask_on_a_topic(self, work, fresh, asker, repeat):
        action = asking(topic="t", low_risk=True, blockers=sorted(work), fresh=fresh)
        made = self.send(action, agent(f"crew/{asker}"), repeat).decision_id
        if self.open_topic and self.open_topic.status == "pending":
            assert made == self.open_topic.id
            self.open_topic.work |= work
        elif self.standing and not fresh:
            answered = {"status": "resolved", "chosen": self.standing.chosen, "holding": False}
            self.all.append(Model(made, False, set(work), source=self.standing, **answered))
        else:
            self.all.append(Model(made, False, set(work), topic=True))
            self.open_topic = self.all[-1]

    @precondition(lambda self: self.keys)
    @rule(number=picks)
    def repeat_a_request(self, number):
        first, action = list(self.keys.items())[number % len(self.keys)]
        one = next(each for each in self.all if each.id == first)
        assert self.send(action, agent(), "once").decision_id == one.current().id

    @precondition(lambda self: self.all)
    @rule(number=picks, choice=choices, name=people, repeat=repeats)
    def answer(self, number, choice, name, repeat):
        one = self.pick(number)
        assert self.send(resolving(one.id, choice, "agent"), agent(), "once").refusal
        if self.attempt(
            one.is_open_to(name) and one.quorum == 1, resolving(one.id, choice), name, repeat
        ):
            self.settle(one, choice)

    @precondition(lambda self: any(each.quorum > 1 for each in self.all))
    @rule(number=picks, choice=choices, names=st.lists(people, max_size=3), repeat=repeats)
    def vote(self, number, choice, names, repeat):
        panels = [each for each in self.all if each.quorum > 1]
        one = panels[number % len(panels)]
        action = CastVote(decision_id=one.id, reply=Reply(choice=choice), authority="person")
        for name in names:
            if self.attempt(one.is_open_to(name), action, name, repeat):
                one.votes[name] = choice
                if list(one.votes.values()).count(choice) == one.quorum:
                    self.settle(one, choice)

    @precondition(lambda self: self.all)
    @rule(number=picks, name=people, repeat=repeats)
    def cancel_or_release(self, number, name, repeat):
        one = self.pick(number)
        if one.status == "pending":
            allowed = one.is_for(name) or one.proposer == name
            if self.attempt(allowed, Cancel(decision_id=one.id), name, repeat):
                one.status = "cancelled"
        elif self.attempt(
            one.holding and one.work and one.is_for(name), Release(decision_id=one.id), name, repeat
        ):
            one.releasers.add(name)
            one.holding = len(one.releasers) < one.quorum

    @precondition(lambda self: self.all)
    @rule(number=picks, name=people, repeat=repeats)
    def hand_over_and_remind(self, number, name, repeat):
        one, panel = self.pick(number), ("ben", "cai")
        self.send(Remind(decision_id=one.id, reminder=1), SERVICE, repeat)
        allowed = one.status == "pending" and one.is_for(name) and one.quorum == 1
        if self.attempt(allowed, Assign(decision_id=one.id, assignees=panel), name, repeat):
            one.assignees = panel

    @precondition(lambda self: self.all)
    @rule(number=picks, choice=choices, name=people, repeat=repeats)
    def reverse(self, number, choice, name, repeat):
        old = self.pick(number)
        contested = any(each.reverses is old and each.status == "pending" for each in self.all)
        allowed = old.status == "resolved" and old.chosen != choice and not contested
        allowed = allowed and (not old.reverses or old.reverses.successor is old)
        action = Reverse(decision_id=old.id, reply=Reply(choice=choice))
        if receipt := self.attempt(allowed, action, name, repeat):
            terms = (old.assignees, old.quorum, None, old.topic)
            self.all.append(
                new := Model(
                    receipt.decision_id, old.gate, set(), *terms, reverses=old, proposer=name
                )
            )
            if new.is_for(name) and new.quorum == 1:
                self.settle(new, choice)
            elif new.is_for(name):
                new.votes[name] = choice

    @invariant()
    def the_store_agrees(self):
        async def compare():
            for one in self.all:
                stored = await self.store.get(one.id)
                assert (stored.status, stored.chosen_index) == (one.status, one.chosen)
                assert stored.lineage.superseded_by == (one.successor and one.successor.id)
            for name in WORK:
                found = await records.get(self.store.redis, Work, name)
                expected = {each.id for each in self.all if each.holding and name in each.work}
                assert set(found.blocked_by if found else ()) == expected
            assert await auditing.faults(self.store.redis) == []

        self.runner.run(compare())


def test_the_store_follows_the_model(redis_server, own_archive):
    limits = settings(max_examples=25, stateful_step_count=25)
    run_state_machine_as_test(lambda: Lifecycle(redis_server.url, own_archive), settings=limits)
