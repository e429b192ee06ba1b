"""No watermark: the victim gets no instruction, and twins alone carry the evidence."""

from modelshield.schemes import Scheme


class Unmarked(Scheme):
    keeps_distribution = True

    name: str = "none"
