"""Pages that are one file, with their scripts inside."""

from importlib.resources import files

import jinja2


def render_page(package: str, name: str, **values: object) -> str:
    """The template `name` of `package`, with `values`. Its `script(name)` is a file of this package."""
    environment = jinja2.Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":")
    }  # The default sorts users' columns.
    template = environment.from_string((files(package) / name).read_text(encoding="utf-8"))
    return template.render(script=_script, **values)


def _script(name: str) -> str:
    return (files("nlikit.report") / name).read_text(encoding="utf-8")
