"""The report card: one self-contained HTML page about one model."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from nlikit.data.evalset import COMMON_NAMES
from nlikit.messages import sentence_as_html, without_folders
from nlikit.report.checkpoints import checkpoint_table
from nlikit.report.next_steps import PLACEHOLDERS, Advice, Command
from nlikit.report.pages import render_page
from nlikit.report.papers import paper_table
from nlikit.report.plots import BLUE, GREY, SERIES, Plot, panels
from nlikit.report.shortcuts import HOW_TESTED, MARGIN, Shortcut, shortcuts
from nlikit.report.summary import entailment_table, summary_table
from nlikit.report.table import Cell, Table, interval, number, titled
from nlikit.scoring.entailed import calibration_error, confidence, reliability
from nlikit.scoring.predictions import with_probabilities
from nlikit.scoring.scores import Scorecard, Scored, groupings
from nlikit.scoring.statistics import wilson_interval

BASELINES = ["ESIM", "BERT-base", "RoBERTa-large"]
_FOLDERS = re.compile(r"(?<![^\s('])(?:[A-Z]:)?[/\\](?:[^/\\\s]+[/\\])+")
_SHOWN = 12
_FEWEST_ROWS = 10
_RIGHT_ANSWERS = {
    "entailment": "the hypothesis follows",
    "neutral": "the hypothesis may or may not be true",
    "contradiction": "the hypothesis is contradicted",
    "non-entailment": "the hypothesis does not follow",
    "non-contradiction": "the hypothesis is not contradicted",
}
# HANS's heuristics. A subcase begins with the initials of its heuristic and its label, as in `ln_passive`.
_HEURISTICS = {
    "lexical_overlap": "all of the hypothesis's words are in the premise",
    "subsequence": "the hypothesis is a run of the premise's words",
    "constituent": "the hypothesis is a clause of the premise",
}
_GENRES = {
    "facetoface": "conversations",
    "nineeleven": "the 9/11 report",
    "oup": "non-fiction books",
    "verbatim": "articles on language",
    "letters": "fundraising letters",
}
_GRAMMAR = {
    "NP/S": "an object that turns out to be a subject",
    "NP/Z": "an object that turns out to begin the next clause",
    "PP": "prepositional phrase",
    "obj": "object",
}


def report_card(
    model: str,
    card: Scorecard,
    remarks: Sequence[str] = (),
    command: Command | None = None,
    notices: Sequence[str] = (),
    commit: str | None = None,
    folder: str | Path | None = None,
) -> str:
    """The page on the `model` of `card`, which `command` scored into `folder`.

    `remarks` are on its thresholds, `notices` on how it was read, and `commit` is its version on the hub.
    People pass the page on, so it holds no absolute path.
    """
    paper = paper_table(3).loc[BASELINES]
    paper = paper[[name for name in paper if card.has_benchmark(name)]]
    # A derived set repeats its source's pairs.
    own = Scorecard(scored for scored in card.sets.values() if not scored.test_set.derived_from)
    has_probabilities = any(with_probabilities(scored.predictions[0]).any() for scored in own.sets.values())
    bins, found = reliability(own.sets.values()) if has_probabilities else None, shortcuts(card)
    steps, scores = Advice(command or Command(), card, found, folder).steps(), _scores(card, paper)
    typed = re.split("[ ,]", " ".join(line for step in steps for line in step.commands))
    return render_page(
        "nlikit.report",
        "card.html",
        model=" + ".join(map(without_folders, model.split(" + "))),
        commit=commit,
        sentence=sentence_as_html,
        notes=[_FOLDERS.sub("", note) for note in [*card.notes(), *notices]],
        shortcuts=found,
        worst=_worst(found),
        steps=steps,
        placeholders=[(name, meaning) for name, meaning in PLACEHOLDERS.items() if name in typed],
        checkpoints=checkpoint_table(card),
        starred="change" in scores.cells,
        margin=MARGIN,
        labelled=bool(card.sets),
        scores=scores,
        baselines=None if paper.empty else baseline_plot(card, paper),
        entailment=entailment_table(card),
        remarks=remarks,
        weakest=_weakest(own),
        errors=_confident_errors(own) if has_probabilities else [],
        reliability=None if bins is None else reliability_plot(bins, calibration_error(bins)),
    )


def _worst(judged: Sequence[Shortcut]) -> tuple[str, str]:
    """The card's first finding, and what it rests on."""
    if not judged:
        return "These sets cannot tell which shortcuts the model takes.", ""
    worst = judged[0]
    if worst.answer != "yes":
        doubts = sum(one.answer == "cannot tell" for one in judged)
        unsure = f"But {doubts} of the {len(judged)} tests cannot tell." if doubts else ""
        return "No shortcut was found.", unsure
    effect = f"Yet {number(worst.size)}% of the model's answers change."
    if worst.accuracies:
        without, under = map(number, worst.accuracies)
        effect = f"The model gets {under}% of those pairs right, against {without}% without that trap."
    finding = f"The worst weakness: this model {worst.predicate}."
    return finding, f"The test {HOW_TESTED[worst.habit]}. {effect}"


def _common_name(scored: Scored) -> str:
    name = scored.test_set.name
    return COMMON_NAMES.get(name, name) if scored.test_set.in_benchmark else name


def _category(scored: Scored, column: str, value: object) -> str:
    """In plain words, like "the hypothesis follows". A user's own categories stay as they are."""
    if column == "label":
        return _RIGHT_ANSWERS[str(value)]
    if not scored.test_set.in_benchmark:
        return f"{column} is {value}"
    if column == "genre" and value in _GENRES:
        return f"the premise is from {_GENRES[str(value)]}"
    if column == "heuristic":
        return _HEURISTICS.get(str(value), str(value))
    if column == "subcase" and (subcase := re.fullmatch("[lsc]([en])_(.+)", str(value))):
        grammar = " ".join(_GRAMMAR.get(word, word) for word in subcase[2].split("_"))
        answer = _RIGHT_ANSWERS["entailment" if subcase[1] == "e" else "non-entailment"]
        return f"the words are shared, and {answer} ({grammar})"
    return f"the {column} is {value}".replace("_", " ")


def _scores(card: Scorecard, paper: pd.DataFrame) -> Table:
    summary = summary_table(card)
    cells = summary.cells
    published = paper.T.map(number).rename(
        index=lambda name: name if name in card.sets else f"{name} average"
    )
    caption = "The last columns are the figures of Liu et al. (2020), on all of the authors' own rows."
    if paper.empty:
        return Table(cells, user_sets=summary.user_sets)
    return Table(
        cells.join(published.rename(columns=lambda name: Cell(name, ("paper",)))).fillna(""),
        caption,
        user_sets=summary.user_sets,
    )


def _weakest(card: Scorecard) -> Table | None:
    rows = []
    for scored in card.sets.values():
        for by in groupings(scored):
            # A correlation is on another scale, and would crowd out the accuracies.
            if scored.test_set.metric != "accuracy" and "label" not in by:
                continue
            for key, part in scored.breakdown(*by).loc[lambda table: table.n >= _FEWEST_ROWS].iterrows():
                values = key if isinstance(key, tuple) else (key,)
                category = ", and ".join(_category(scored, *one) for one in zip(by, values, strict=True))
                figures = number(part.score), interval([part.low, part.high]), int(part.n)
                rows.append((part.high, _common_name(scored), category, *figures))
    if not rows:
        return None
    columns = ["high", "test set", "pairs in which", "accuracy", "95% interval", "rows"]
    table = pd.DataFrame(sorted(rows)[:_SHOWN], columns=columns).set_index("test set").drop(columns="high")
    caption = "Ranked by the upper end of the interval, so that a few unlucky rows do not lead."
    return Table(table, caption, ("pairs in which",), user_sets=set(table.index))


def _confident_errors(card: Scorecard) -> list[dict]:
    """At most a few from one set, unless there are few sets."""
    each = max(2, _SHOWN // len(card.sets))
    errors = [
        scored.test_set.rows[["premise", "hypothesis", "label"]]
        .assign(
            set=_common_name(scored),
            prediction=scored.predictions[0].prediction.to_numpy(),
            confidence=100 * confidence(scored),
        )[~scored.right[0]]
        .dropna(subset="confidence")
        .nlargest(each, "confidence")
        for scored in card.sets.values()
    ]
    return (
        pd.concat(errors)
        .drop_duplicates(["premise", "hypothesis", "label"])
        .nlargest(_SHOWN, "confidence")
        .to_dict("records")
    )


def baseline_plot(card: Scorecard, paper: pd.DataFrame) -> Plot:
    """One model's intervals beside the paper's figures, which has a row a baseline and a column a set."""
    figure, (axes,) = panels(7.4, 1.3 + 0.28 * len(paper.columns))
    places = range(len(paper.columns))
    for (baseline, scores), (colour, marker) in zip(paper.iterrows(), SERIES, strict=False):
        axes.plot(scores.to_numpy(), places, marker, color=colour, mfc="none", label=f"{baseline} (paper)")
    axes.hlines(places, *np.array([card[name].ci for name in paper]).T, color="k")
    axes.plot([card[name].score for name in paper], places, "ko", ms=5, label="this model")
    axes.set_yticks(places, [titled(name) for name in paper])
    axes.set(xlabel="Score", ylim=(len(places) - 0.5, -0.5))
    axes.grid(axis="y", alpha=0.25)
    figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize=9)
    return Plot(figure, "Black bars are this model's 95% intervals.")


def reliability_plot(bins: pd.DataFrame, error: float) -> Plot:
    figure, (axes,) = panels(4.2, 3.6)
    axes.plot([30, 100], [30, 100], color=GREY, linewidth=0.8)
    bounds = [wilson_interval(part.accuracy * part.rows / 100, part.rows) for part in bins.itertuples()]
    axes.vlines(bins.confidence, *np.array(bounds).T, color=BLUE)
    axes.plot(bins.confidence, bins.accuracy, "o", color=BLUE)
    axes.set(xlabel="Confidence (%)", ylabel="Accuracy (%)")
    reading = "Below the line, the model is surer than it should be. Bars are 95% intervals."
    return Plot(
        figure, f"{reading} The expected calibration error, over all rows, is {number(error)} points."
    )
