"""How often the estimated share of faulty answers holds the truth: `python benchmarks/faulty_share.py`."""

from itertools import product

import numpy as np
import pandas as pd
import typer

from nlikit.scoring.flags import estimate_faulty, share_of

ANSWERS = 2000
LABELS = (20, 50, 100, 400)
FAULTY_SHARES = (0.02, 0.1, 0.3, 0.6)
# The shares of the faulty and of the sound answers that a checker flags.
CHECKERS = ((0.95, 0.05), (0.7, 0.2), (0.5, 0.02), (0.9, 0.7))


def main(trials: int = 2000) -> None:
    draw, rows = np.random.default_rng(0), []
    for labels, truth, (caught, false_flags) in product(LABELS, FAULTY_SHARES, CHECKERS):
        for _ in range(trials):
            faulty = draw.random(ANSWERS) < truth
            flagged = draw.random(ANSWERS) < np.where(faulty, caught, false_flags)
            low, high = estimate_faulty(flagged, np.where(np.arange(ANSWERS) < labels, faulty, np.nan)).ci
            alone = np.ptp(share_of(faulty[:labels]).ci)
            rows.append(
                (labels, truth, caught, false_flags, 100 * (low <= 100 * truth <= high), high - low, alone)
            )
    setting = ["labels", "faulty", "caught", "false flags"]
    table = pd.DataFrame(rows, columns=[*setting, "coverage", "width", "width from labels alone"])
    table = table.groupby(setting).mean()
    print(table.round(1).to_string())
    print(f"The coverage is from {table.coverage.min():.1f} to {table.coverage.max():.1f}.")


if __name__ == "__main__":
    typer.run(main)
