"""Tables, plots and verdicts for notebooks. Each says whose figures it shows."""

from nlikit.report.benchmark import against_paper, corpus_table, gaps, paper_baselines, set_table
from nlikit.report.biases import bias_table
from nlikit.report.claims import Claim, claim, paper_effect, verdicts
from nlikit.report.findings import effects
from nlikit.report.harden import change_table, parts, search_table
from nlikit.report.merge import weight_table
from nlikit.report.papers import paper_table
from nlikit.report.plots import change_plot, correlation_plot, difference_plot, histogram_plot, line_plot
from nlikit.report.probe import layer_plot
from nlikit.report.prose import changes, listed, notes, provenance, say, setting, signed, source
from nlikit.report.protocols import collection_table, interval_plot, interval_table
from nlikit.report.quality import example_table, quality_table, vote_table
from nlikit.report.runs import run_table
from nlikit.report.scores import breakdown_table, difference_table, score_table, seed_table
from nlikit.report.select import curve_plot, step_table
from nlikit.report.table import Table
from nlikit.report.target import target_table

__all__ = [
    "Claim",
    "Table",
    "against_paper",
    "bias_table",
    "breakdown_table",
    "change_plot",
    "change_table",
    "changes",
    "claim",
    "collection_table",
    "corpus_table",
    "correlation_plot",
    "curve_plot",
    "difference_plot",
    "difference_table",
    "effects",
    "example_table",
    "gaps",
    "histogram_plot",
    "interval_plot",
    "interval_table",
    "layer_plot",
    "line_plot",
    "listed",
    "notes",
    "paper_baselines",
    "paper_effect",
    "paper_table",
    "parts",
    "provenance",
    "quality_table",
    "run_table",
    "say",
    "score_table",
    "search_table",
    "seed_table",
    "set_table",
    "setting",
    "signed",
    "source",
    "step_table",
    "target_table",
    "verdicts",
    "vote_table",
    "weight_table",
]
