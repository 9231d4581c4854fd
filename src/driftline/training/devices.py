"""Where torch computes."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from driftline.errors import InputError


def check_device(device: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError(f"torch {torch.__version__} finds no CUDA GPU here. Use `device: cpu`.")


@contextmanager
def flushed_denormals() -> Iterator[None]:
    """Weight decay and narrow kernels make numbers so small that a CPU slows down on them."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
