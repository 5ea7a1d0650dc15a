"""Where a model runs, and in which number format. torch is imported only once a network has to run."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import torch

Precision = Literal["full", "mixed"]


def device() -> "torch.device":
    import torch

    return torch.device(f"cuda:{torch.cuda.current_device()}" if torch.cuda.is_available() else "cpu")


def apple_gpu() -> "torch.device | None":
    import torch

    return torch.device("mps") if torch.backends.mps.is_available() else None


def keep_freed_memory() -> None:
    """glibc hands each layer's large buffers back to the system, and then pays to fault them in again.

    This holds for the whole process, so only nlikit's own processes call it, and never the library.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 512 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def default_precision() -> Precision:
    """Mixed on a GPU. On a CPU, float32 gives the same labels as plain transformers."""
    return "mixed" if device().type == "cuda" else "full"


def compute_dtype(precision: Precision) -> "torch.dtype":
    """`mixed` is a 16-bit format where the hardware has one; emulating it is slower than float32."""
    import torch

    if precision == "full":
        return torch.float32
    if torch.cuda.is_available():
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    # `get_capabilities` is the public way to ask, and only recent versions of torch have it.
    if hasattr(torch.cpu, "get_capabilities"):
        return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


@contextmanager
def autocast(precision: Precision) -> Iterator[None]:
    """Also without cuDNN's attention, which builds a plan for each new shape, as every batch here has."""
    import torch

    dtype, with_cudnn = compute_dtype(precision), torch.backends.cuda.cudnn_sdp_enabled()
    mixed = dtype != torch.float32
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        with torch.autocast(device().type, dtype if mixed else None, enabled=mixed):
            yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(with_cudnn)
