"""A part of the report that a stage of the workflow writes for itself."""

import base64
import io
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Section(msgspec.Struct):
    anchor: str
    title: str
    # The answer in one plain sentence, for the top of the page.
    headline: str
    # From `templates.fill`, so every value in it is escaped.
    html: str


def address(figure: "Figure") -> str:
    """The figure as the source of an image, so that the page needs no other file."""
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg_address(svg.getvalue())


def svg_address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
