"""The tables, plots and verdicts that every chapter shows. Each says whose figures it has."""

from nlikit.report.independent import independent_table
from nlikit.report.papers import paper_table
from nlikit.report.plots import difference_plot
from nlikit.report.prose import (
    changes,
    finding,
    headline,
    listed,
    notes,
    provenance,
    say,
    setting,
    signed,
    source,
)
from nlikit.report.replication import Replication, claim, paper_effect, verdicts
from nlikit.report.scores import breakdown_table, difference_table, score_table, seed_table
from nlikit.report.table import Table, effects

__all__ = [
    "Replication",
    "Table",
    "breakdown_table",
    "changes",
    "claim",
    "difference_plot",
    "difference_table",
    "effects",
    "finding",
    "headline",
    "independent_table",
    "listed",
    "notes",
    "paper_effect",
    "paper_table",
    "provenance",
    "say",
    "score_table",
    "seed_table",
    "setting",
    "signed",
    "source",
    "verdicts",
]
