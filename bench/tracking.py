"""Fits the tracker's classifier, and measures it with each repository owner left out in turn.

    python bench/tracking.py --scorer SCORER LABELLED.jsonl... [--write]

SCORER is the data set's scoring script, whose `pair` matches extractions with labels.
"""

import argparse
import json
import runpy
from collections import Counter
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from decide.tracking.finders import classifier, offline
from decide.tracking.transcripts.messages import Message, spoken

WEIGHTS = Path(classifier.__file__).with_name("weights.json")
REGULARISATION = 0.25


def conversation(row):
    return [said for each in row["messages"] for said in spoken(each["role"], each["content"])]


def examples(row, pair):
    """Each candidate's features, and whether it matches a label."""
    position, seen = [0], []

    def counted():
        for position[0], message in enumerate([*conversation(row), Message("assistant", "")]):
            yield message

    def note(found):
        # The tracker reads one message ahead.
        seen.append({"content": found.content, "message_index": position[0] - 1, "of": found})
        return True

    offline.read(counted(), note)
    right = {id(each) for each in pair(seen, row["decisions"]).values()}
    settled = {each["message"] for each in row["decisions"]}

    def is_right(each):
        """A turn's first candidate stands for the turn, whatever words it came out in."""
        first = "further" not in each["of"].features
        return id(each) in right or (first and each["message_index"] in settled)

    return [(dict.fromkeys(each["of"].features, 1), is_right(each)) for each in seen]


def fit(rows):
    features, labels = zip(*(each for row in rows for each in row["examples"]), strict=True)
    table = DictVectorizer()
    model = LogisticRegression(C=REGULARISATION).fit(table.fit_transform(features), labels)
    weights = dict(zip(table.feature_names_, model.coef_[0], strict=True))
    return {
        name: round(float(w), 2) for name, w in (weights | {"bias": model.intercept_[0]}).items()
    }


def tally(row, judge, pair):
    found, labels = offline.read(conversation(row), judge), row["decisions"]
    certain = [each for each in found if each["certain"]]
    matched = pair(found, labels)
    links = [(n, e["superseded_by"]) for n, e in enumerate(labels) if e["state"] == "superseded"]
    linked = sum(
        old in matched and new in matched and matched[old]["superseded_by"] == matched[new]["id"]
        for old, new in links
    )
    reversed_ = sum(each["state"] == "SUPERSEDED" for each in found)
    return Counter(
        right=len(matched), found=len(found), labelled=len(labels),
        certain_right=len(pair(certain, labels)), certain=len(certain),
        links_right=linked, links_found=reversed_, links=len(links),
    )  # fmt: skip


def report(title, counts, scores):
    total = sum(counts, Counter())
    print(f"{title}\n  decisions", scores(total["right"], total["found"], total["labelled"]))
    print("  certain  ", scores(total["certain_right"], total["certain"], total["labelled"]))
    print("  reversals", scores(total["links_right"], total["links_found"], total["links"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--scorer", required=True)
    parser.add_argument("--threshold", type=float, default=classifier.THRESHOLD)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    args = parser.parse_args()
    scorer = runpy.run_path(args.scorer)
    pair, scores = scorer["pair"], scorer["scores"]
    rows = [
        json.loads(line) | {"file": path.name}
        for path in args.files
        for line in path.read_bytes().splitlines()
    ]
    for row in rows:
        row |= {"owner": row["source"].split("/")[0], "examples": examples(row, pair)}

    judges = {
        owner: classifier.judge(fit([e for e in rows if e["owner"] != owner]), args.threshold)
        for owner in {row["owner"] for row in rows}
    }
    left_out = [(row["file"], tally(row, judges[row["owner"]], pair)) for row in rows]
    report("Each owner left out", [count for _, count in left_out], scores)
    for path in args.files:
        report(f"  of those, {path.name}", [n for name, n in left_out if name == path.name], scores)
    weights = fit(rows)
    judge = classifier.judge(weights, args.threshold)
    report("Fitted on all", [tally(row, judge, pair) for row in rows], scores)
    if args.write:
        WEIGHTS.write_text(json.dumps(weights, indent=0, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
