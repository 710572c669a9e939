"""Keeps a child process from outliving its parent."""

import os
import threading
import time


def end_with(parent: int) -> None:
    """Ends this process when that one ends, also if it is killed outright.

    Work is safe to cut off at any point.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
