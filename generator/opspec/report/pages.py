"""Fills the HTML templates of this package. Each gives one page that needs no other file."""

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("opspec.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(**values)
