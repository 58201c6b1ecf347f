"""Writes one decision to one Beads (issue tracker) database, as a bead (issue) that blocks work.

Each step is idempotent, so a write that is interrupted can be repeated.
"""

import json
import tempfile

from decide.bridge import plans
from decide.bridge.bd import Bd, BdFailed, Bead, as_csv, flags
from decide.bridge.plans import Plan
from decide.bridge.town import Town
from decide.domain.handlers.mirroring import NoteMirrors
from decide.domain.model import work_graph
from decide.domain.model.decision import Decision
from decide.domain.model.parts import Mirror
from decide.domain.model.team import Team
from decide.domain.views import bead as format_
from decide.domain.views.record import decision_json

_PERMANENT_ERRORS = ("cycle", "already exists", "can only block")
"""bd's words for a dependency that it will never accept. Any other failure is tried again."""


class Writer:
    def __init__(self, bd: Bd, town: Town, database: str, prefix: str, team: Team) -> None:
        self.bd = bd
        self._town = town
        self._database = database
        self._prefix = prefix
        self._team = team

    def _redact(self, decision: Decision) -> Decision:
        """Removes what bd must not hold, since any user of a database can read all of it."""
        if self._team.is_private(decision.place.project):
            return decision.with_text_withheld()
        return decision.with_credentials_masked()

    def _local_work(self, decision: Decision) -> list[str]:
        return [
            each
            for each in decision.blocks
            if self._database in self._town.candidate_databases(each)
        ]

    def plan(self, decision: Decision, beads: dict[str, Bead], tree: work_graph.Graph) -> Plan:
        work = self._local_work(decision)
        return plans.plan(self._redact(decision), self._database, self._prefix, work, beads, tree)

    async def _read_and_plan(self, decision: Decision) -> Plan:
        ours = plans.candidate_ids(decision, self._prefix)
        beads = await self.bd.beads([*self._local_work(decision), *ours])
        work = {key: each for key, each in beads.items() if key not in ours}
        beads |= await self.bd.with_descendants(work)
        return self.plan(decision, beads, work_graph.Graph(map(work_graph.node, beads.values())))

    async def converge(self, decision: Decision) -> NoteMirrors:
        """Makes the database agree with the decision, and returns the report of how it stands."""
        plan = await self._read_and_plan(decision)
        refused = {}
        for each in plan.create:
            # The plan must be fresh: `create` would overwrite and reopen an existing bead.
            extra_flags = flags(
                id=each["id"], type=each["issue_type"], labels=as_csv(each["labels"])
            )
            await self._write(each, "create", *extra_flags, actor=each["created_by"])
        for each in plan.update:
            extra_flags = flags(set_labels=as_csv(each["labels"]))
            if each["reopen"]:
                extra_flags.append("--status=open")
            await self._write(each, "update", each["id"], *extra_flags)
        for work, blocker in plan.link:
            try:
                await self.bd.run("dep", "add", work, blocker)
            except BdFailed as error:
                refused[work] = str(error)
        # Before the close, so that whoever picks up the work finds the answer there.
        if plan.comment_on:
            outcome = format_.comment(decision_json(self._redact(decision)))
            for work in dict.fromkeys(plan.comment_on):
                await self._comment(work, outcome)
        for each in plan.close:
            await self.bd.run("close", each["id"], "--force", *flags(reason=each["close_reason"]))
        if plan.link:
            await self._confirm(decision, plan, refused)
        return self.report(decision, plan)

    def report(self, decision: Decision, plan: Plan) -> NoteMirrors:
        return NoteMirrors(
            decision_id=decision.id,
            database=self._database,
            bead=plan.bead,
            blocks=plan.blocks,
            rivals={work: len(self._town.candidate_databases(work)) - 1 for work in plan.blocks},
            restored=plan.restores,
        )

    async def _confirm(self, decision: Decision, plan: Plan, refused: dict[str, str]) -> None:
        """Reads the new dependencies back, and marks a block as failed if bd will never take it."""
        for member, _ in (await self._read_and_plan(decision)).link:
            cause = refused.get(member, "bd did not keep the dependency")
            if not any(word in cause for word in _PERMANENT_ERRORS):
                raise BdFailed(cause)
            for work in [member] if member in plan.blocks else plan.blocks:
                plan.blocks[work] = Mirror(state="failed", error=cause)

    async def _write(self, bead: Bead, *command: str, actor: str = "decide") -> None:
        fields = flags(
            title=bead["title"],
            priority=bead["priority"],
            metadata=json.dumps(bead["metadata"]),
            body_file="-",
        )
        if not bead.get("stays_closed"):  # From bd 1.0.2, deferring a closed bead opens it again.
            fields += flags(defer=bead["defer_until"][:10])
        await self.bd.run(*command, *fields, stdin=bead["description"], actor=actor)

    async def _comment(self, work: str, text: str) -> None:
        heading = text.partition("\n")[0]
        earlier = await self.bd.json("comments", work) or ()
        if not any(each["text"].startswith(heading) for each in earlier):
            with tempfile.NamedTemporaryFile(buffering=0) as file:
                file.write(text.encode())
                await self.bd.run("comments", "add", work, *flags(file=file.name))
