"""Fast paths: the same function as a model's own forward pass, with less work.

To add an architecture, subclass `PackedTransformer` and list it here. Loading checks it against transformers.
"""

from typing import Any

from nlikit.models.packed.bert import PackedBert
from nlikit.models.packed.deberta import PackedDeberta
from nlikit.models.packed.modernbert import PackedModernBert
from nlikit.models.packed.network import PackedTransformer

_PATHS = (PackedBert, PackedDeberta, PackedModernBert)


def packed_path(config: Any) -> type[PackedTransformer] | None:
    return next((path for path in _PATHS if path.suits(config)), None)
