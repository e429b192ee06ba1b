"""What `mark` and `claim` print."""

from modelshield.ownership.findings import Claim, Receipt
from modelshield.report.numbers import format_p

_MEANINGS = {
    "stolen": "The suspect descends from the model that this key marked.",
    "no evidence": "The suspect does not show the mark. That does not clear it.",
    "untestable": "The suspect decides too few of the key's bits to reach this level.",
}
_OTHER_ARCHITECTURE = "No weight of the suspect has the shape of the marked layer."


def claim_in_words(claim: Claim, fingerprint: str) -> str:
    meaning = _MEANINGS[claim.verdict] if claim.readings else _OTHER_ARCHITECTURE
    lines = [f"Verdict: {claim.verdict}. {meaning}", _evidence(claim)]
    if claim.certified_radius:
        lines.append(
            "Certified: a change to the weights that is made without the key, of Euclidean norm "
            f"below {claim.certified_radius:.3g}, leaves this verdict (99.9% confidence)."
        )
    return "\n".join([*lines, f"The key's SHA-256 is {fingerprint}."])


def receipt_in_words(receipt: Receipt) -> str:
    return (
        f"Wrote the marked model to {receipt.output}, and its key to {receipt.key}.\n"
        f"{_evidence(receipt.claim)}\n"
        f"Perplexity on the original's own text rose by {receipt.perplexity_percent:.2f}%.\n"
        "Keep the key and the unmarked model secret. Before you release the marked one, publish "
        f"the key's SHA-256, which proves the key's age:\n{receipt.key_sha256}"
    )


def _evidence(claim: Claim) -> str:
    return (
        f"p = {format_p(claim.log10_p)} against a level of {claim.alpha:g}: "
        f"{claim.agreeing} of {claim.bits} bits of the mark {claim.mark} agree."
    )
