from __future__ import annotations

from pathlib import Path

import pytest
from scenes import FRAMES, command, pair, save


@pytest.fixture(scope="session")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Holds generated pairs in data, and their streams in archive. Tests leave it as it is."""
    root = tmp_path_factory.mktemp("pairs")
    for frame in range(FRAMES):
        for side, view in zip(("left", "right"), pair(frame)):
            save(root / f"data/{side}/{frame:03}.png", view)
    (root / "data/calibration.txt").write_text("not an image\n")
    command("pack", root / "data", "-o", root / "archive", "--pair", "right=left", "--effort", "fast")
    return root
