"""What calls raise."""


class Error(Exception):
    """A call failed. The message gives the cause, and the file if there is one."""

    __module__ = "parallax"


class MissingImageError(Error, KeyError, IndexError):
    """An archive has no image of that name or at that place."""

    def __str__(self) -> str:
        return Exception.__str__(self)  # KeyError would quote it
