"""Chapter 1's public checkpoints, beside which a report card sets a model.

`checkpoints.csv` holds their recorded scores, since an installed package lacks the recording.
`benchmarks/checkpoints.py` writes it.
"""

from importlib.resources import files

import pandas as pd

from nlikit.data.evalset import COMMON_NAMES
from nlikit.report.cells import Cell
from nlikit.report.scores import score_cell
from nlikit.report.table import HEADINGS, Table, number
from nlikit.scoring.scores import Scorecard

# The first of these that a model was scored on are shown.
_COLUMNS = ("adversarial", "generalisation", "MNLI", "IS-SD", "ST", "PI-CD", "LI-LI", "LI-TS", "ANLI")
_MOST_COLUMNS = 3
_TITLES = {name: f"{name} average" for name in HEADINGS} | COMMON_NAMES
SCORED_ON = (*_COLUMNS, "independent")


def public_checkpoints() -> pd.DataFrame:
    """A row a checkpoint, the best on the independent sets first."""
    with (files("nlikit.report") / "checkpoints.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file, index_col=0).sort_values("independent", ascending=False)


def checkpoint_table(card: Scorecard) -> Table:
    """The model of `card`, if it was scored on the benchmark's real sets, and then each checkpoint."""
    public = public_checkpoints()
    shared = [name for name in _COLUMNS if _has_real(card, name)][:_MOST_COLUMNS]
    names = [*(shared or ["adversarial"]), "independent"]
    rows: dict[object, dict[str, object]] = {}
    if own := [name for name in names if _has_real(card, name)]:
        rows["this model"] = {name: score_cell(card[name]) for name in own}
    for checkpoint, facts in public.iterrows():
        rows[Cell(str(checkpoint), (f"trained on {facts.seen}",))] = {
            **{name: number(facts[name]) for name in names},
            "size": f"{4 * facts.weights / 1e6:,.0f} MB",
            "work": f"{facts.weights_in_layers / public.weights_in_layers.min():.1f}×",
        }
    cells = pd.DataFrame(list(rows.values()), list(rows), [*names, "size", "work"]).fillna("–")
    fewest, most = public.fewest_rows.min(), public.most_rows.max()
    caption = (
        f"The checkpoints were scored for nlikit's book, on {fewest:,} to {most:,} "
        "English pairs a set, so gaps of a few points may be chance. The independent average is over eight "
        "hard sets that other people made, and favours a model that was trained on FEVER or ANLI, the "
        "sources of three. Size is that of the weights in 32 bits. Work is the arithmetic for one pair, "
        "estimated from the weights outside the word table, as a multiple of the least here."
    )
    return Table(cells.rename(columns=_TITLES), caption)


def _has_real(card: Scorecard, name: str) -> bool:
    origins = {scored.test_set.origin for scored in card.behind(name)} if name in card else set()
    return bool(origins) and not origins & {"synthetic", "file"}
