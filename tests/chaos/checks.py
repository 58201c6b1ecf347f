"""The promises, checked from the clients' own logs against what the store holds."""

import json
from collections import Counter, defaultdict

from chaos import chatters
from decide.store import keys
from decide.store.archive import access, streams
from support import auditing


def owed_notices(decisions, receiver):
    arrived = {
        name for each in receiver.at("/hook") for name in each.json["decision_ids"].split(",")
    }
    # No notice is due for what is answered in the reply to its request.
    in_the_reply = {e.id for e in decisions if e.ruled_at_once or e.is_a_rejected_repeat}
    return {each.id for each in decisions if each.answer} - in_the_reply - arrived


async def broken_promises(client, stories, receiver):
    stored = {row.id: row.decision async for row in auditing.archived_rows()}
    blocked = set(await access.read_unchecked(lambda sql: sql.work.ids(blocked=True)))
    by_question, mail = defaultdict(list), Counter()
    for each in stored.values():
        by_question[each.question].append(each)
    for address in {"human", *chatters.PEOPLE, *(story.agent for story in stories)}:
        entries = [("0", {})]
        while entries := await streams.oldest_first(
            client, keys.mail(address), entries[-1][0], 5000
        ):
            for letter in (json.loads(fields["json"]) for _, fields in entries):
                mail[address, letter["decision_id"], letter["event"]] += 1

    found = []
    for story in stories:
        if len(copies := by_question[story.key]) != 1 or story.ids != {copies[0].id}:
            found.append(f"{story.key}: acknowledged as {story.ids}, stored {len(copies)} times")
            continue
        [decision] = copies
        outcome = (decision.answer_text, decision.ended_by)
        held = decision.answer_text != "Yes" and story.kind != "choice"
        answerer = decision.assignment.assignees[0] if story.pressed else "human"
        letters = [(answerer, "requested"), (story.agent, "requested"), (story.agent, "resolved")]
        promises = {
            "more than one answer": len(story.won) <= 1
            and set(story.won + story.seen) <= {outcome},
            "an answer was lost": (decision.status == "pending") == (story.kind == "ignored"),
            "work is stuck, or went ahead": (story.key in blocked) == held,
            "destructive, and no person answered": decision.kind != "destructive"
            or (decision.ended_by in (None, "ana", "ben") and not story.agent_answered),
            "its chat message kept its buttons": not (story.pressed and story.pressed.buttons),
            "mail was lost or doubled": [mail[to, decision.id, event] for to, event in letters]
            == [1, 1, int(story.kind != "ignored")],
        }
        found += [f"{story.key}: {what}" for what, kept in promises.items() if not kept]
    found += [
        f"{each}: its notice never arrived" for each in owed_notices(stored.values(), receiver)
    ]
    return found + await auditing.faults(client)


async def endings():
    """How each question that is settled in the archive ended, by its key."""
    decisions = [row.decision async for row in auditing.archived_rows()]
    return {
        each.question: (each.id, each.answer, each.approved, each.blocks)
        for each in decisions
        if each.status != "pending"
    }


async def revived(client, saved_before_a_loss):
    """What the archive had when Redis was lost must still stand, and no key has two decisions."""
    now = await endings()
    found = [
        f"{key} ended anew" for key, ending in saved_before_a_loss.items() if now[key] != ending
    ]
    asked = Counter([row.decision.question async for row in auditing.archived_rows()])
    found += [f"{key} was asked {count} times" for key, count in asked.items() if count > 1]
    found += [] if saved_before_a_loss else ["Redis was never lost"]
    return found + await auditing.faults(client)
