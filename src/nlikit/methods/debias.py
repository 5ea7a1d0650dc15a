"""From bias-only probabilities, each of shape (rows, 3), to what the training loop takes."""

from collections.abc import Iterable, Sequence

import numpy as np

from nlikit.data.labels import covered


def instance_weights(biases: Sequence[np.ndarray], labels: Iterable[str]) -> np.ndarray:
    gold = covered(labels)
    return np.prod([1 - (bias * gold).sum(axis=1).clip(max=1) for bias in biases], axis=0)


def joint_bias(biases: Sequence[np.ndarray]) -> np.ndarray:
    # An expert has no view on a class that it never saw, and two sure experts may disagree.
    product = np.prod([np.where(bias.any(axis=0), bias, 1 / 3) + 1e-9 for bias in biases], axis=0)
    return product / product.sum(axis=1, keepdims=True)
