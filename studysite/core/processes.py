"""How the site's processes behave towards each other."""

import os
import threading
import time


def yield_the_processor() -> None:
    """Gives this process and its children the lowest priority, so that votes come first."""
    os.nice(19)


def end_with(parent: int) -> None:
    """Ends this process when that one ends, also if it is killed outright.

    Work is safe to cut off at any point.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
