"""Filling this package's pages. Every value is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from modelshield.report.numbers import format_p


def fill(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["p"] = format_p
    return environment.get_template(template).render(values)
