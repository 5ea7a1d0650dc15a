"""The checkpoint that a command names."""

from pathlib import Path

from nlikit.data.labels import Order
from nlikit.errors import InputError
from nlikit.models.classifier import Classifier
from nlikit.models.device import Precision
from nlikit.models.load import load_classifier
from nlikit.models.prompt import load_prompt


def load_checkpoint(
    name: str, labels: Order, prompt: str | Path | None, *, fast: bool = False, cached: bool = True
) -> Classifier:
    """A trained classifier or, with a `prompt`, a language model that answers as one.

    Args:
        name: A hub name or a folder.
        labels: The order of a classifier's outputs, where its configuration does not say.
        prompt: `default`, or a file.
        fast: Whether it scores in 16 or 8 bits, and its close calls again in float32.
        cached: Whether its predictions are kept on disk.
    """
    precision: Precision | None = "full" if fast else None
    if prompt and labels:
        raise InputError("A prompt names its own labels. Leave --labels out.")
    if prompt:
        classifier = _prompted(name, prompt, precision, cached)
    else:
        classifier = load_classifier(name, labels, precision, cached)
    if not fast:
        return classifier
    from nlikit.models.fast import Fast

    return Fast(classifier)


def _prompted(name: str, prompt: str | Path, precision: Precision | None, cached: bool) -> Classifier:
    from nlikit.models.prompted import load_prompted

    classifier = load_prompted(name, load_prompt(prompt), precision)
    if not cached:
        classifier.fingerprint = None
        classifier.network.eval()  # Loads it now, and not in the first request.
    return classifier
