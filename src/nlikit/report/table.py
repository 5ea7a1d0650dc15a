"""A table with a caption, as HTML in a notebook and as text elsewhere, and the findings that it carries."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import zip_longest
from typing import Any, NamedTuple, get_args

import pandas as pd

from nlikit.data.evalset import COMMON_NAMES, SET_NAMES, EvalSet
from nlikit.messages import FOR_CONSOLE, as_html, as_latex, as_markdown, printable, sentence_as_html
from nlikit.report.cells import Cell, as_numbers, bounds_of, interval_columns, is_interval
from nlikit.scoring.comparison import compare_by_table
from nlikit.scoring.scores import Scorecard

SYNTHETIC = "Synthetic data: these figures say nothing about real corpora."

_KEY = "nlikit"
# What captions say of their intervals.
_OF_INTERVALS = re.compile(
    r",? with (a paired |its )?95% intervals?| ?Brackets hold 95% intervals\.|, which asks more than[^.]*"
)


class Judgement(NamedTuple):
    claim: str
    measured: str
    verdict: str
    provisional: bool = False
    # Empty if its chapter has only the paper's.
    setting: str = ""
    paper: str = ""
    remarks: Sequence[str] = ()

    @property
    def anchor(self) -> str:
        return "-".join(["claim", *re.findall(r"\w+", self.claim.lower())])


class Headline(NamedTuple):
    text: str


class Effect(NamedTuple):
    method: str
    against: str
    test_set: str
    difference: float
    significant: bool
    synthetic: bool
    second_stage: bool = False


Finding = Judgement | Effect | Headline
_KINDS = {kind.__name__: kind for kind in get_args(Finding)}


@dataclass(frozen=True, repr=False)
class Effects:
    found: tuple[Effect, ...]

    def __repr__(self) -> str:
        return f"{len(self.found)} effects, for the landing page"

    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        return {}, metadata(self.found)


def effects(
    cards: Mapping[str, Scorecard],
    against: str = "control",
    tables: Sequence[Sequence[str]] = (),
    second_stage: bool = False,
) -> Effects:
    """Each method's difference from `against`, on every set of the benchmark, if their runs have learnt.

    `tables` has the columns of the chapter's tables. A set gets its star from the first that shows it.
    """
    if not cards or not cards[against].learnt:
        return Effects(())
    names = [name for name in cards[against].sets if name in SET_NAMES]
    synthetic = any(scored.test_set.origin == "synthetic" for scored in cards[against].sets.values())

    def of(method: str) -> Iterator[Effect]:
        changes = compare_by_table(cards[against], cards[method], [*tables, names])
        for name in names:
            difference, significant = float(changes[name].difference), bool(changes[name].significant)
            yield Effect(method, against, name, difference, significant, synthetic, second_stage)

    methods = [name for name, card in cards.items() if card.learnt and name != against]
    return Effects(tuple(effect for method in methods for effect in of(method)))


def metadata(findings: Iterable[Finding]) -> dict[str, Any]:
    listed = [[type(finding).__name__, *finding] for finding in findings]
    return {_KEY: listed} if listed else {}


def findings_in(notebook: Mapping[str, Any]) -> Iterator[Finding]:
    for cell in notebook["cells"]:
        for output in cell.get("outputs", []):
            for kind, *fields in output.get("metadata", {}).get(_KEY, []):
                yield _KINDS[kind](*fields)


HEADINGS = {"adversarial": "Adv. avg.", "generalisation": "Gen. avg.", "independent": "Ind. avg."}
_CODE = re.compile(rf"(?<![\w(-])({'|'.join(COMMON_NAMES)})(?![\w:-])")


def glossed(text: str) -> str:
    """Each code in `text`, as in "HANS (IS-SD)"."""
    return _CODE.sub(lambda found: f"{COMMON_NAMES[found[0]]} ({found[0]})", text)


def without_codes(text: str) -> str:
    """The reverse, for a reader who does not know the paper."""
    return re.sub(rf" \(({'|'.join(COMMON_NAMES)})\)", "", text)


def titled(name: str) -> str:
    """A set or an average, on an axis or over a column."""
    return HEADINGS.get(name) or glossed(name)


_TONES = {"holds": "up", "yes": "up", "reversed": "down", "no": "down"}

_STYLE = """<style>
.nlikit-table {margin: .5em 0 1.2em}
.nlikit-table > div {overflow-x: auto; background:
  linear-gradient(to left, var(--pst-color-background, var(--jp-layout-color0, Canvas)) 50%, #0000)
    right / 3em 100% no-repeat local,
  linear-gradient(to left, #888c, #0000) right / 1.2em 100% no-repeat scroll}
.nlikit-table table {border-collapse: collapse; font-size: .82rem;
  font-variant-numeric: tabular-nums; margin: 0}
.nlikit-table th, .nlikit-table td {padding: .3em .45em; text-align: right; vertical-align: top;
  border-bottom: 1px solid #8884; line-height: 1.3}
.nlikit-table td, .nlikit-table thead th {white-space: nowrap}
.nlikit-table tr > :first-child, .nlikit-table .words {text-align: left; white-space: normal}
.nlikit-table small {display: block; font-size: .84em; opacity: .75; font-weight: normal}
.nlikit-table p {font-size: .82rem; margin: .5em 0 0; opacity: .85}
.nlikit-table tr:has(> :nth-child(10)) > * {padding-inline: .22em; font-size: .94em}
.nlikit-table tr:has(> :nth-child(14)) > .stacked {writing-mode: vertical-rl; vertical-align: middle}
.nlikit-table .up {background: #0072b233} .nlikit-table .down {background: #d55e0033}
@media (max-width: 899px) {
  .nlikit-table tr > :first-child {position: sticky; left: 0; z-index: 1;
    background: var(--pst-color-background, var(--jp-layout-color0, Canvas))}
  .nlikit-table td.words {min-width: 9em}}
@media (max-width: 599px) {
  .nlikit-table .verdicts thead {display: none}
  .nlikit-table .verdicts tr {display: block; padding-block: .3em; border-bottom: 1px solid #8884}
  .nlikit-table .verdicts tr > * {display: block; border: 0; text-align: left; white-space: normal}
  .nlikit-table .verdicts td {display: grid; grid-template-columns: 9em 1fr; column-gap: .6em}
  .nlikit-table .verdicts td::before {content: attr(data-heading); grid-row: span 6; opacity: .75}
  .nlikit-table .verdicts small {grid-column: 2}}
</style>"""


@dataclass(frozen=True, repr=False)
class Table:
    """`words` names the columns that hold prose, which wraps. `verdicts` also go to the landing page.

    `user_sets` names the user's sets, which may be called like a set of the benchmark and yet be another.
    """

    cells: pd.DataFrame
    caption: str = ""
    words: tuple[str, ...] = ()
    verdicts: tuple[Judgement, ...] = ()
    user_sets: Collection[str] = ()

    def __repr__(self) -> str:
        cells = self.cells.rename(index=self._row_name, columns=self._row_name)
        cells = cells.map(_for_console).rename(index=_label, columns=_label)
        cells = cells.rename_axis(index=_label, columns=_label)
        return f"{cells.to_string()}\n{_for_console(self.caption)}".rstrip()

    def to_frame(self, text: bool = False) -> pd.DataFrame:
        """Its figures as numbers, under the names that a reader sees. The caption is in `attrs`.

        A column `X` with intervals brings `X low` and `X high`, and one with tests `X significant`.

        Args:
            text: Give each cell as it is printed, with its interval and its notes.
        """
        names = [str(self._column_name(name)) for name in self.cells]
        frame = self.cells.map(str).set_axis(names, axis=1) if text else self._numbers(names)
        frame = frame.rename(index=self._row_name)
        frame.attrs["caption"] = self.caption
        return frame

    def _numbers(self, names: Sequence[str]) -> pd.DataFrame:
        columns: dict[str, Sequence[object]] = {}
        intervals = interval_columns(self.cells)
        for before, name, (key, column) in zip(["", *names], names, self.cells.items(), strict=False):
            if key in self.words:
                columns[name] = list(map(str, column))
            elif key in intervals:
                columns |= bounds_of(before, column)
            else:
                columns |= as_numbers(name, column)
        return pd.DataFrame(columns, self.cells.index)

    def latex(self, caption: str | None = None, label: str | None = None, intervals: bool = True) -> str:
        """A table for the package booktabs.

        Args:
            caption: LaTeX to stand in place of its own caption. The mark on synthetic data stays.
            label: Its name for references, like `tab:results`.
            intervals: Whether the figures have their intervals.
        """
        table = self if intervals else self._without_intervals()
        cells = table.cells.map(_in_latex).set_axis(
            [as_latex(self._row_name(row)) for row in self.cells.index]
        )
        cells.columns = [as_latex(self._column_name(name)) for name in table.cells]
        widths = "".join("p{0.3\\linewidth}" if column in self.words else "r" for column in table.cells)
        if caption is None:
            caption = as_latex(table.caption)
        elif SYNTHETIC in self.caption:
            caption = f"{caption} {SYNTHETIC}".strip()
        return cells.style.to_latex(
            hrules=True, column_format=f"l{widths}", caption=caption or None, label=label
        )

    def _without_intervals(self) -> "Table":
        def bare(cell: object) -> object:
            if not isinstance(cell, Cell):
                return cell
            return replace(cell, notes=tuple(note for note in cell.notes if not is_interval(note)))

        cells = self.cells.drop(columns=interval_columns(self.cells)).map(bare)
        return replace(self, cells=cells, caption=_OF_INTERVALS.sub("", self.caption).strip())

    def markdown(self) -> str:
        """A GitHub pipe table, and its caption."""
        head = [self.cells.index.name or "", *map(self._column_name, self.cells)]
        rule = [":--", *(":--" if column in self.words else "--:" for column in self.cells)]
        body = self.cells.rename(index=self._row_name).itertuples()
        top, *rows = (list(map(as_markdown, row)) for row in [head, *body])
        table = "\n".join(f"| {' | '.join(row)} |" for row in [top, rule, *rows])
        return f"{table}\n\n{as_markdown(self.caption)}".rstrip()

    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        return {}, metadata(self.verdicts)

    def _repr_html_(self) -> str:
        styles = ["words" if column in self.words else "" for column in self.cells]
        anchors = {found.claim: f' id="{found.anchor}"' for found in self.verdicts}
        # On a phone, the cells of a claim stand one under another, each beside its own heading.
        headings = list(self.cells) if self.verdicts else []
        rows = "".join(
            f"<tr{anchors.get(name, '')}>{_row('td', self._row_name(name), row, styles, headings)}</tr>"
            for name, *row in self.cells.itertuples()
        )
        tops = ["stacked"] * len(styles) if len(styles) > 7 else styles
        head = _row("th", self.cells.index.name or "", map(self._heading, self.cells), tops)
        kind = ' class="verdicts"' if self.verdicts else ""
        table = f"<div><table{kind}><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table></div>"
        return f'{_STYLE}<div class="nlikit-table">{table}<p>{sentence_as_html(self.caption)}</p></div>'

    def _is_code(self, name: object) -> bool:
        return name in COMMON_NAMES and name not in self.user_sets

    def _row_name(self, name: object) -> object:
        is_coded = isinstance(name, str) and self._is_code(name.removesuffix(" average"))
        return glossed(str(name)) if is_coded else name

    def _column_name(self, name: str) -> object:
        return HEADINGS.get(name) or (str(name) if isinstance(name, Cell) else self._row_name(name))

    def _heading(self, name: str) -> object:
        return Cell(COMMON_NAMES[name], (name,)) if self._is_code(name) else HEADINGS.get(name, name)


def _in_latex(value: object) -> str:
    """Notes, like an interval, stand under their figure, so that a table stays narrow."""
    if not (isinstance(value, Cell) and value.notes):
        return as_latex(value)
    notes = "".join(rf"\\{{\scriptsize {as_latex(note)}}}" for note in value.notes)
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{as_latex(value.text)}{notes}\end{{tabular}}"


def _for_console(value: object) -> str:
    """What `print` can write, also on a console that has no minus sign."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return printable(value).encode(encoding, FOR_CONSOLE).decode(encoding)


def _label(value: object) -> object:
    return _for_console(value) if isinstance(value, str) else value


def _row(
    tag: str, name: object, cells: Iterable[object], styles: list[str], headings: Sequence[str] = ()
) -> str:
    rest = (_cell(tag, *column) for column in zip_longest(cells, styles, headings))
    return _cell("th", name, "") + "".join(rest)


def _cell(tag: str, value: object, style: str, heading: str | None = None) -> str:
    cell = value if isinstance(value, Cell) else Cell(str(value))
    notes = "".join(f"<small>{as_html(note)}</small>" for note in cell.notes)
    classes = f"{style} {cell.tone}".strip()
    # A long heading breaks at its spaces, and never at the hyphen of a set's name.
    text = as_html(cell.text).replace(" ", "<br>") if style == "stacked" else as_html(cell.text)
    beside = f' data-heading="{escape(heading)}"' if heading else ""
    return f'<{tag} class="{classes}"{beside}>{text}{notes}</{tag}>'


def verdict_cell(verdict: str, provisional: bool = False, remarks: tuple[str, ...] = ()) -> Cell:
    return Cell(
        verdict, remarks + (("provisional: one seed",) if provisional else ()), _TONES.get(verdict, "")
    )


def number(value: float, signed: bool = False, digits: int = 1) -> str:
    return f"{value:{'+' if signed else ''}z.{digits}f}".replace("-", "−")


def interval(bounds: Iterable[float], digits: int = 1) -> str:
    return f"[{', '.join(number(bound, digits=digits) for bound in bounds)}]"


def spoken(system: str) -> str:
    return "the control" if system == "control" else system


def data_origin(sets: Iterable[EvalSet]) -> str:
    """The words that open every caption."""
    return origin(any(test_set.origin == "synthetic" for test_set in sets))


def origin(synthetic: bool) -> str:
    return SYNTHETIC if synthetic else "Measured by nlikit on real corpora."


def user_set_names(sets: Iterable[EvalSet]) -> set[str]:
    return {test_set.name for test_set in sets if not test_set.in_benchmark}
