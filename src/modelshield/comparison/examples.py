"""One question's reply under each scheme, as in the paper's Table VI."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import regex

from modelshield.keyed.keys import Key
from modelshield.records.ledger import Row
from modelshield.report.highlight import highlight
from modelshield.schemes import Reply, Scheme

# Showing what the real key changes would give its choices away.
_PUBLIC_KEY = Key(b"example")
_SEARCHED = 1000
_PIECES = regex.compile(r"\w+|\W")


@dataclass(frozen=True)
class Example:
    question: str
    unmarked: str
    # By scheme: the reply in pieces, each with whether it is part of the mark.
    replies: dict[str, list[tuple[str, bool]]]
    # The schemes whose reply is the unmarked one, rewritten.
    rewritten: list[str]


def example(
    schemes: dict[str, Scheme], unmarked: list[Row], ledgers: dict[str, list[Row]]
) -> Example:
    """For the first question whose unmarked reply the most schemes would rewrite."""
    replies = [Reply(row.question, row.reply.answer) for row in unmarked[:_SEARCHED]]
    sample = [row.reply.answer for row in unmarked]
    drawn = {
        title: scheme.armed(_PUBLIC_KEY, sample=sample).finish(replies, None)
        for title, scheme in schemes.items()
        if "logits" not in scheme.needs and not scheme.instructs
    }
    changes = [
        {
            title: draw.answer
            for title, draws in drawn.items()
            if (draw := draws[index]) and draw.answer != reply.text
        }
        for index, reply in enumerate(replies)
    ]
    reply, changed = max(zip(replies, changes, strict=True), key=lambda pair: len(pair[1]))
    rewritten = [title for title in drawn if title in changed or schemes[title].needs]
    shown = {}
    for title, rows in ledgers.items():
        if title in rewritten:
            shown[title] = _differences(reply.text, changed.get(title, reply.text))
        elif served := next((row.reply for row in rows if row.question == reply.question), None):
            shown[title] = highlight(served.answer, served.words or [])
    return Example(reply.question, reply.text, shown, rewritten)


def _differences(old: str, new: str) -> list[tuple[str, bool]]:
    pieces = _PIECES.findall(new)
    edits = SequenceMatcher(None, _PIECES.findall(old), pieces, autojunk=False).get_opcodes()
    return [("".join(pieces[start:end]), kind != "equal") for kind, _, _, start, end in edits]
