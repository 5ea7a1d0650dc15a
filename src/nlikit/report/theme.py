"""A Sphinx extension, so that the book needs no network: equations become MathML, which browsers draw."""

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator


def _mathml(node: nodes.Element, display: str) -> str:
    # TeX leaves room around the name of an operator, and browsers do not.
    return convert(node.astext().replace(r"\log ", r"\,\log\,"), display=display)


def _inline(writer: HTML5Translator, node: nodes.Element) -> None:
    writer.body.append(_mathml(node, "inline"))
    raise nodes.SkipNode


def _block(writer: HTML5Translator, node: nodes.Element) -> None:
    writer.body.append(f'<div class="equation">{_mathml(node, "block")}</div>')
    raise nodes.SkipNode


def _without_thebe(app: Sphinx, page: str, template: str, context: dict, tree: object) -> None:
    """Jupyter Book always adds it, though no page can be run in the browser."""
    scripts = context["script_files"]
    scripts[:] = [
        script for script in scripts if "thebe" not in f"{script.filename}{script.attributes}".lower()
    ]


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (_inline, None), (_block, None))
    app.connect("html-page-context", _without_thebe, priority=900)
    return {"parallel_read_safe": True}
