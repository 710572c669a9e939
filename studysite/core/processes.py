"""How the site's processes behave towards each other."""

import os


def yield_the_processor() -> None:
    """Gives this process and its children the lowest priority, so that votes come first."""
    os.nice(19)
