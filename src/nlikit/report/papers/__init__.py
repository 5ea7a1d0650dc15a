"""The figures that Liu et al. (2020) published, as data."""

from importlib.resources import files

import pandas as pd

# The authors' rows in each adversarial set, from their `robust_nli.txt`.
OFFICIAL_ROWS = {
    "PI-CD": 3_261,
    "PI-SP": 371,
    "IS-SD": 30_000,
    "IS-CS": 656,
    "LI-LI": 9_927,
    "LI-TS": 9_832,
    "ST-WO": 9_832,
    "ST-NE": 9_832,
    "ST-LM": 9_832,
    "ST-SE": 31_211,
}
BIAS_ONLY_ACCURACY = {"hypothesis": 60.4, "length": 41.3}
# How often the label of an augmented pair was confirmed (section 4.2).
JUDGE_AGREEMENT = {"synonym": 76.9, "mlm": 83.5, "paraphrase": 94.5}
HUMAN_AGREEMENT = {"swap": 84.0, "synonym": 82.0, "mlm": 88.1, "paraphrase": 92.9}


def paper_table(number: int) -> pd.DataFrame:
    with (files(__name__) / f"table{number}.csv").open() as file:
        return pd.read_csv(file, index_col=0)
