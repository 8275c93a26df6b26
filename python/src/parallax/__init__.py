"""Lossless stereo coding in which only the decoder sees both views.

Images are NumPy arrays of uint8 or uint16: height x width, or height x width x channels in RGB order.
The work is done by a process that starts with the first call and ends with this one.
"""

from . import ldpc
from ._archive import Archive, read, read_many
from ._codec import Info, decode, info, pack
from ._errors import Error
from ._stereo import Match, disparity, match
from ._workers import close

__all__ = [
    "Archive",
    "Error",
    "Info",
    "Match",
    "close",
    "decode",
    "disparity",
    "info",
    "ldpc",
    "match",
    "pack",
    "read",
    "read_many",
]
