"""Writing p-values that are too small for a float."""


def format_p(log10_p: float) -> str:
    if log10_p > -3:
        return f"{10**log10_p:.2g}"
    whole, fraction = divmod(log10_p, 1)
    digits, _, carried = f"{10**fraction:.1e}".partition("e")
    return f"{digits}e{int(whole) + int(carried)}"
