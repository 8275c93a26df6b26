"""Builds the wheel, with the standard library alone so that nothing is downloaded.

pip calls it as a PEP 517 backend, which compiles the binary with Go. The Makefile gives it one:

    python3 python/wheel_backend.py BINARY FOLDER
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import platform
import re
import shutil
import stat
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ROOT / "python/src"
GO = os.environ.get("GO", "go")

METADATA = """\
Metadata-Version: 2.1
Name: parallax
Version: {version}
Summary: Lossless stereo coding in which only the decoder sees both views
License: MIT
Classifier: Typing :: Typed
Requires-Python: >=3.9
Requires-Dist: numpy>=1.22
Description-Content-Type: text/markdown

"""

# The oldest systems that Go runs on. A Linux binary without cgo needs no C library.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    if not shutil.which(GO):
        sys.exit("Building parallax needs Go on the PATH: https://go.dev/dl/")
    tags = os.environ.get("TAGS", "egl" if _has_egl() else "")
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["-trimpath", "-tags", tags, "-ldflags", f"-s -w -X main.version={_revision()}"]
        environment = {**os.environ, "CGO_ENABLED": "1" if tags else "0"}
        subprocess.run([GO, "build", *flags, "-o", scratch, "./cmd/parallax"], cwd=ROOT, env=environment, check=True)
        return write_wheel(next(Path(scratch).iterdir()), Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem = f"parallax-{_version()}"
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as sdist:
        for name in _output("git", "ls-files", "-z").split("\0")[:-1]:
            sdist.add(ROOT / name, f"{stem}/{name}")
        for name, content in (("PKG-INFO", _metadata()), ("REVISION", _revision().encode())):
            entry = tarfile.TarInfo(f"{stem}/{name}")
            entry.size = len(content)
            sdist.addfile(entry, io.BytesIO(content))
    return f"{stem}.tar.gz"


def write_wheel(binary: Path, folder: Path) -> str:
    """Wrap a binary for any platform, and return the wheel's name. The same inputs give the same bytes."""
    settings = dict(re.findall(r"^\tbuild\t([^=]+)=(.*)$", _output(GO, "version", "-m", str(binary.resolve())), re.M))
    platforms, stem = _platforms(settings), f"parallax-{_version()}"
    build = "1gpu" if re.search("egl|glfw", settings.get("-tags", "")) else ""  # pip prefers a wheel with a number
    description = ["Wheel-Version: 1.0", "Generator: parallax", "Root-Is-Purelib: false"]
    description += [f"Build: {build}"] if build else []
    description += [f"Tag: py3-none-{each}" for each in platforms.split(".")]

    program = "parallax/bin/parallax" + (".exe" if settings["GOOS"] == "windows" else "")
    modules = [SOURCES / "_parallax_command.py", SOURCES / "parallax/py.typed", *SOURCES.glob("parallax/*.py")]
    files = {path.relative_to(SOURCES).as_posix(): path.read_bytes() for path in sorted(modules)}
    files |= {
        program: binary.read_bytes(),
        f"{stem}.dist-info/METADATA": _metadata(),
        f"{stem}.dist-info/LICENSE": (ROOT / "LICENSE").read_bytes(),
        f"{stem}.dist-info/WHEEL": "".join(f"{line}\n" for line in description).encode(),
        f"{stem}.dist-info/entry_points.txt": b"[console_scripts]\nparallax = _parallax_command:main\n",
    }
    record = "".join(f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items())
    files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n".encode()

    wheel_name = "-".join(filter(None, [stem, build, "py3-none", platforms])) + ".whl"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / wheel_name, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if name == program else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel_name


def pep440(revision: str) -> str:
    """Turn what `git describe` prints into a version: v1.2.0-3-gabc is 1.2.0+3.gabc, and abc is 0+abc."""
    tagged = re.fullmatch(r"v?(\d+(?:\.\d+)+)(?:-(.*))?", revision)
    release, rest = tagged.groups("") if tagged else ("0", revision)
    local = ".".join(str(int(word)) if word.isdigit() else word for word in re.findall("[a-z0-9]+", rest.lower()))
    return f"{release}+{local}" if local else release


def _platforms(settings: dict[str, str]) -> str:
    target = f"{settings['GOOS']}/{settings['GOARCH']}"
    if target not in PLATFORMS:
        sys.exit(f"There is no wheel for {target}, only for {', '.join(PLATFORMS)}")
    if settings["GOOS"] != "linux" or settings["CGO_ENABLED"] == "0":
        return PLATFORMS[target]
    machine = {"amd64": "x86_64", "arm64": "aarch64"}[settings["GOARCH"]]
    library, version = platform.libc_ver()  # it was linked against this machine's
    return f"manylinux_{'_'.join(version.split('.')[:2])}_{machine}" if library == "glibc" else f"linux_{machine}"


def _has_egl() -> bool:
    """The Makefile's rule for building with OpenGL."""
    if _output(GO, "env", "GOOS", "CGO_ENABLED").split() != ["linux", "1"] or not shutil.which("pkg-config"):
        return False
    return subprocess.call(["pkg-config", "--exists", "egl"]) == 0


def _revision() -> str:
    if "PARALLAX_VERSION" in os.environ:
        return os.environ["PARALLAX_VERSION"]
    if (ROOT / ".git").exists():
        return _output("git", "describe", "--tags", "--always", "--dirty").strip()
    return (ROOT / "REVISION").read_text() if (ROOT / "REVISION").exists() else "devel"


def _version() -> str:
    return pep440(_revision())


def _metadata() -> bytes:
    return METADATA.format(version=_version()).encode() + (ROOT / "docs/python.md").read_bytes()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()


def _output(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True)


if __name__ == "__main__":
    binary_path, output_folder = map(Path, sys.argv[1:])
    print(output_folder / write_wheel(binary_path, output_folder))
