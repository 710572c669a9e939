"""Errors whose message is written for the user."""


class InputError(ValueError):
    """Something the user gave can't be used. The message names the cause."""


class PhotoError(InputError):
    """One photo can't be used. The message is the cause, without the photo's name."""


class UnavailableError(InputError):
    """A method exists, but can't be loaded here."""

    def __init__(self, method: str, cause: str) -> None:
        super().__init__(method, cause)
        self.method, self.cause = method, cause

    def __str__(self) -> str:
        return f"the method {self.method} is unavailable: {self.cause}"
