"""How a test set is named to a reader: by its common name, with the paper's code beside it."""

import re

from nlikit.data.evalset import COMMON_NAMES

HEADINGS = {"adversarial": "Adv. avg.", "generalisation": "Gen. avg."}
_CODE = re.compile(rf"(?<![\w(-])({'|'.join(COMMON_NAMES)})(?![\w:-])")


def glossed(text: str) -> str:
    """Each code in `text`, as in "HANS (IS-SD)"."""
    return _CODE.sub(lambda found: f"{COMMON_NAMES[found[0]]} ({found[0]})", text)


def titled(name: str) -> str:
    """A set or an average, on an axis or over a column."""
    return HEADINGS.get(name) or glossed(name)
