"""The figures that Liu et al. (2020) published, as data."""

from importlib.resources import files

import pandas as pd

HIGHER_LAYERS_ON_ANLI = -4.0  # "about", in the caption of Figure 2
BIAS_ONLY_ACCURACY = {"hypothesis": 60.4, "length": 41.3}
# How often the label of an augmented pair was confirmed (section 4.2).
JUDGE_AGREEMENT = {"synonym": 76.9, "mlm": 83.5, "paraphrase": 94.5}
HUMAN_AGREEMENT = {"swap": 84.0, "synonym": 82.0, "mlm": 88.1, "paraphrase": 92.9}


def paper_table(number: int) -> pd.DataFrame:
    with (files(__name__) / f"table{number}.csv").open() as file:
        return pd.read_csv(file, index_col=0)
