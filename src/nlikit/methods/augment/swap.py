"""Text swap."""

import pandas as pd

from nlikit.data.labels import CLASSES
from nlikit.errors import InputError
from nlikit.models.model import Model
from nlikit.scoring.predictions import probability_columns


def swap(pairs: pd.DataFrame, teacher: Model) -> pd.DataFrame:
    """Contradiction is symmetric, so it keeps its label. The teacher labels the other pairs.

    Swapping contradictions alone would teach that any swapped pair is one.
    """
    swapped = pairs.assign(premise=pairs.hypothesis, hypothesis=pairs.premise)
    unknown = (pairs.label != "contradiction").to_numpy()
    if unknown.any():
        answers = teacher.predict(swapped[unknown])
        if probability_columns(answers) not in ([], list(CLASSES)):
            raise InputError("The teacher must tell all three labels apart, and this one is two-way.")
        swapped.loc[unknown, "label"] = answers.prediction.to_numpy()
    return swapped
