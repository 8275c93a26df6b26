"""The `parallax` command of the wheel. It lies outside the package so that it starts without importing NumPy."""

import os
import signal
import sys

_NAME = "parallax.exe" if sys.platform == "win32" else "parallax"
BINARY = os.path.join(os.path.dirname(os.path.abspath(__file__)), "parallax", "bin", _NAME)


def main() -> None:
    if sys.platform == "win32":  # where exec does not wait
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)  # the binary gets Ctrl-C too
        sys.exit(subprocess.call([BINARY, *sys.argv[1:]]))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(BINARY, ["parallax", *sys.argv[1:]])
