"""Pages that are one file, with their scripts inside."""

from importlib.resources import files

import jinja2


def render_page(package: str, name: str, **values: object) -> str:
    """The template `name` of `package`, with `values`. Its `script(name)` is a file of this package."""
    template = jinja2.Template((files(package) / name).read_text(encoding="utf-8"), autoescape=True)
    return template.render(script=_script, **values)


def _script(name: str) -> str:
    return (files("nlikit.report") / name).read_text(encoding="utf-8")
