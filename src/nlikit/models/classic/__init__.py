"""The baselines that read word vectors: InferSent, with and without ELMo, DAM and ESIM."""

import pandas as pd

from nlikit.data.vectors import WordVectors
from nlikit.errors import InputError, choose
from nlikit.models.classic.base import ClassicNetwork, Settings
from nlikit.models.classic.dam import DecomposableAttention
from nlikit.models.classic.esim import Esim
from nlikit.models.classic.infersent import InferSent, InferSentElmo
from nlikit.own import imported, is_own

CLASSIC: dict[str, type[ClassicNetwork]] = {
    "infersent": InferSent,
    "infersent-elmo": InferSentElmo,
    "dam": DecomposableAttention,
    "esim": Esim,
}


def classic_class(name: str) -> type[ClassicNetwork]:
    if not is_own(name):
        return CLASSIC[choose("classic model", name, CLASSIC)]
    if not (isinstance(found := imported(name), type) and issubclass(found, ClassicNetwork)):
        raise InputError(f"{name} must be a subclass of nlikit.ClassicNetwork.")
    return found


def build_classic(
    name: str,
    vectors: WordVectors,
    training_pairs: pd.DataFrame,
    *,
    hidden: int | None = None,
    dropout: float | None = None,
    elmo: str | None = None,
) -> ClassicNetwork:
    """An untrained network. None stands for the published value.

    `hidden` is the encoder's width, and the other layers keep their proportion to it. `elmo` is a folder or
    a hub repository. The same arguments and the network's `state_dict()` rebuild a trained network.
    """
    architecture = classic_class(name)
    if hidden is not None and hidden < 1:
        raise InputError(f"The hidden size must be at least 1, not {hidden}.")
    if dropout is not None and not 0 <= dropout < 1:
        raise InputError(f"Dropout must be at least 0 and below 1, not {dropout}.")
    if elmo is not None and architecture is not InferSentElmo:
        raise InputError(f"{name} does not read ELMo. Use infersent-elmo, or leave out the ELMo weights.")
    return architecture(Settings(vectors, training_pairs, hidden, dropout, elmo))
