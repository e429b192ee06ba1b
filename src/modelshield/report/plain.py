"""A verdict in plain words."""

from modelshield.detection.verdict import Verdict
from modelshield.report.numbers import format_p


def meaning(verdict: Verdict) -> str:
    if verdict.accused:
        accounts = ", ".join(map(repr, verdict.accused))
        return f"The suspect depends on replies that were served through {accounts}."
    return {
        "imitation": "The suspect depends on served replies, but no one client's prove it alone.",
        "no evidence": "These answers do not show that the suspect saw the served replies. "
        "That does not clear it.",
        "untestable": "Too few of the answered rows have twins that differ: "
        "even a perfect copy of them would not reach this level.",
    }[verdict.verdict]


def in_plain_words(verdict: Verdict) -> str:
    lines = [
        f"Verdict: {verdict.verdict}. {meaning(verdict)}",
        f"p = {format_p(verdict.log10_p)} against a level of {verdict.alpha:g}, "
        + (
            f"from {verdict.rows:,} answered rows." if verdict.rows else "with no row's own answer."
        ),
        "",
        f"{'p':>10} {'requests':>10} {'testable':>9}  client",
    ]
    lines += [
        f"{format_p(account.log10_p):>10} {account.requests:>10,} "
        f"{account.testable / account.requests:>9.0%}  {name!r}"
        for name, account in verdict.clients.items()
    ]
    if paper := verdict.paper:
        lines += [
            "",
            "The paper's tests, which can accuse the innocent:",
            f"  rapid: p = {format_p(paper.rapid_log10_p)} "
            f"(score {paper.ws:.3f}, threshold {paper.threshold:g})",
        ]
    lines += [
        f"  KS against the {name} model: p = {format_p(ks.log10_p)} "
        f"(the suspect scores {'higher' if ks.suspect_is_higher else 'no higher'})"
        for name, ks in verdict.ks.items()
    ]
    return "\n".join(lines)
