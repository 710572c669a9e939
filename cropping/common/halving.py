"""Works on a batch in parts, which are halved whenever memory runs out."""

import math
import re
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# CUDA, cuBLAS, cuDNN, PyTorch's CPU allocator and OpenVINO each raise a plain RuntimeError.
_OUT_OF_MEMORY = re.compile(
    r"out of memory|ALLOC(ATION)?_FAILED|(can't|failed to) allocate|not enough memory|bad_alloc",
    re.IGNORECASE,
)


def is_out_of_memory(error: BaseException) -> bool:
    """Whether the error says that the machine or its GPU ran out of memory."""
    # By name, so that a process on the CPU need not import torch.
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    return isinstance(error, RuntimeError) and bool(_OUT_OF_MEMORY.search(str(error)))


class Halving:
    """Splits batches into parts that fit in memory, and keeps that size for later batches.

    A batch that runs out of memory starts again from its first part, so the work must bear
    repeating. If a single item does not fit, its error is raised.
    """

    def __init__(self) -> None:
        self._largest_part = sys.maxsize

    def map(self, work: Callable[[Sequence[Item]], Result], batch: Sequence[Item]) -> list[Result]:
        """Calls `work` on each part of the batch in turn, and gives the results in order."""
        return self.run(lambda parts: [work(part) for part in parts], batch)

    def run(self, work: Callable[[list[Sequence[Item]]], Result], batch: Sequence[Item]) -> Result:
        """Calls `work` with all the parts of the batch, and again with smaller ones if need be."""
        while True:
            size = self._largest_part
            try:
                return work([batch[start : start + size] for start in range(0, len(batch), size)])
            except Exception as error:
                tried = min(size, len(batch))
                if tried <= 1 or not is_out_of_memory(error):
                    raise
                # The next try comes after this block, which frees what the traceback holds.
                self._largest_part = math.ceil(tried / 2)
