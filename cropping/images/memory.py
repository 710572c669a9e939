"""Makes threads take turns at decoding, where together they would need too much memory."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, _imaging

from cropping.geometry.boxes import Size

_USUAL_BLOCK, _LARGE_BLOCK = _imaging.get_block_size(), 64 * 2**20
_LARGE_SHARE = 1 / 8  # of the budget; at most eight threads decode


class Budget:
    """Bytes that threads borrow in the order that they ask. One who needs more runs alone."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._loans: dict[int, int] = {}  # by thread
        self._queue: deque[int] = deque()
        self._changed = threading.Condition()

    @contextmanager
    def borrow(self, count: int) -> Iterator[None]:
        """Waits for room, and holds `count` bytes until the block ends.

        A thread's first loan stands for any that it asks for meanwhile.
        """
        thread = threading.get_ident()
        if thread in self._loans:
            yield
            return
        with self._changed:
            self._queue.append(thread)
            try:
                self._changed.wait_for(lambda: self._queue[0] == thread and self._has_room(count))
                self._loans[thread] = count
                self._choose_block_size()
            finally:
                self._queue.remove(thread)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                del self._loans[thread]
                self._choose_block_size()
                self._changed.notify_all()

    def _has_room(self, count: int) -> bool:
        return not self._loans or sum(self._loans.values()) + count <= self.limit

    def _choose_block_size(self) -> None:
        """Has Pillow hold large photos in blocks that go back to the system when they are freed.

        glibc keeps blocks of up to 32 MB for the thread that freed them. That is faster, but
        threads that took turns would each go on holding a photo's worth.
        """
        has_large = any(count > self.limit * _LARGE_SHARE for count in self._loans.values())
        _imaging.set_block_size(_LARGE_BLOCK if has_large else _USUAL_BLOCK)


DECODING = Budget(2 * 10**9)


def bytes_to_decode(image: Image.Image, full_size: Size) -> int:
    """About the most memory that decoding `image` holds at once.

    The image is still to be loaded, perhaps as a draft.
    """
    pixels = image.width * image.height
    if image.format not in ("JPEG", "MPO"):
        return 16 * pixels  # the decoder's own buffers, or the copies that flattening takes
    # Turning and converting each hold two copies, of 4 bytes a pixel. A progressive JPEG keeps
    # all its coefficients, at whatever scale it is decoded.
    coefficients = full_size[0] * full_size[1] * len(image.getbands())
    return 8 * pixels + (2 * coefficients if image.info.get("progressive") else 0)
