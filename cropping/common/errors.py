"""Errors whose message is written for the user."""


class InputError(ValueError):
    """Something the user gave can't be used. The message names the cause."""


class PhotoError(InputError):
    """One photo can't be used. The message is the cause, without the photo's name."""
