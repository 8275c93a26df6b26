from __future__ import annotations

import os
import shutil
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import NAMES, command, original, pair, same, save

import parallax


def test_mapping_and_data_set(folder: Path) -> None:
    archive = parallax.Archive(folder / "archive")
    assert list(archive) == NAMES
    assert all(same(image, original(name)) for name, image in archive.items())
    assert same(archive[-1], original(NAMES[-1]))
    assert same(archive[np.int64(5)], original(NAMES[5]))
    assert same(archive[Path("./right/001.png")], original("right/001.png"))
    assert archive.path(4) == folder / "archive/right/000.plx"
    assert "left/000.png" in archive
    assert "calibration.txt" not in archive
    assert archive.get("left/999.png") is None
    absent: list[str | int] = ["left/000.plx", len(NAMES), -len(NAMES) - 1]
    for kind in (KeyError, IndexError, parallax.Error):
        for key in absent:
            with pytest.raises(kind, match="has no image"):
                archive[key]


def test_many_keep_their_order_and_share_no_memory(folder: Path) -> None:
    names = [NAMES[i] for i in (7, 0, 7, 4, 2)]
    archive = parallax.Archive(folder / "archive", cache_bytes=0, threads=1)
    images = archive.read_many(names)
    assert [same(image, original(name)) for image, name in zip(images, names)] == [True] * 5
    images[0][:] = 0
    assert same(images[2], original(names[2]))
    assert same(archive[names[0]], original(names[0]))
    assert archive.read_many([]) == []


def test_paths_follow_the_current_folder(folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(folder)
    archive = parallax.Archive("archive/right")
    monkeypatch.chdir("archive/left")
    assert same(archive["002.png"], original("right/002.png"))
    assert same(parallax.read("001.plx"), original("left/001.png"))


def test_sequence(tmp_path: Path) -> None:
    frames = [pair(0)[0] + np.eye(48, 96, frame, "u1") for frame in range(10)]
    for number, frame in enumerate(frames):
        save(tmp_path / f"data/{number}.png", frame)
    command("pack", tmp_path / "data", "-o", tmp_path / "archive", "--sequence", "--effort", "fast")
    archive = parallax.Archive(tmp_path / "archive")
    assert same(archive[6], frames[6])
    assert np.array_equal(archive.read_many(range(10)), frames)


def test_named_references(tmp_path: Path) -> None:
    left, right = pair(2)
    save(tmp_path / "left/a.png", left)
    (tmp_path / "right").mkdir()
    (tmp_path / "right/a.plx").write_bytes(parallax.pack(right, left))
    with pytest.raises(parallax.Error, match=r"a\.plx: .*argument reference"):
        parallax.read(tmp_path / "right/a.plx")
    (tmp_path / "pairs.csv").write_text("a.png,a.png\n")
    for read in (
        lambda: parallax.read(tmp_path / "right/a.plx", tmp_path / "left/a.png"),
        lambda: parallax.read(tmp_path / "right/a.plx", tmp_path / "left"),
        lambda: parallax.Archive(tmp_path / "right", tmp_path / "left")["a.png"],
        lambda: parallax.Archive(tmp_path / "right", tmp_path / "left", pairs=tmp_path / "pairs.csv")["a.png"],
    ):
        parallax.close()
        assert same(read(), right)  # type: ignore[no-untyped-call]


def test_every_kind_of_image_is_an_entry(tmp_path: Path) -> None:
    data, gray = tmp_path / "data", pair(3)[0]
    colour = np.dstack([gray, ~gray, gray // 2])
    for name, image in {"a.png": gray, "a.tif": colour, "photo.jpg": colour, "depth.tiff": gray.astype("f4")}.items():
        save(data / name, image)
    labels = Image.fromarray(gray % 3)
    labels.putpalette([9, 9, 9, 200, 0, 0, 0, 0, 50])
    labels.save(data / "labels.png")
    Image.fromarray(gray).save(data / "stack.tif", save_all=True, append_images=[Image.fromarray(~gray)])
    command("pack", data, "-o", tmp_path / "archive")

    archive = parallax.Archive(tmp_path / "archive")
    assert sorted(archive) == sorted(os.listdir(data))
    assert same(archive["a.png"], gray)
    assert same(archive["a.tif"], colour)
    assert same(archive["labels.png"], np.array(labels.convert("RGB")))
    assert same(parallax.read(archive.path("labels.png"), indices=True), gray % 3)
    with Image.open(data / "photo.jpg") as photo:
        assert archive["photo.jpg"].dtype == np.uint8
        assert np.mean(abs(archive["photo.jpg"] - np.array(photo, int))) < 1  # decoders round differently
    with pytest.warns(RuntimeWarning, match="only its first image"):
        assert same(archive["stack.tif"], gray)
    with pytest.raises(parallax.Error, match=r"depth\.tiff: "):
        archive["depth.tiff"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse or change such names")
def test_odd_names(tmp_path: Path) -> None:
    names, image = ["-", os.fsdecode(b"\xff\n"), unicodedata.normalize("NFD", "é")], pair(4)[0]
    for name in names:
        save(tmp_path / f"data/{name}.png", image)
    command("pack", tmp_path / "data", "-o", tmp_path / "archive", "--effort", "fast")
    archive = parallax.Archive(tmp_path / "archive")
    assert set(archive) == {f"{name}.png" for name in names}
    assert np.array_equal(archive.read_many([*archive, "é.png"]), [image] * 4)


def test_damage_names_the_file(folder: Path, tmp_path: Path) -> None:
    root = Path(shutil.copytree(folder / "archive", tmp_path / "archive"))
    (root / "left/000.plx").unlink()
    (root / "left/001.plx").write_bytes((root / "left/001.plx").read_bytes()[:-9])
    (root / "right/002.plx").write_bytes(b"")
    with pytest.warns(RuntimeWarning, match=r"002\.plx"):
        archive = parallax.Archive(root)
    assert len(archive) == len(NAMES) - 1
    for name, cause in {
        "right/000.png": r"right.000\.plx: reference .*left.000.* is lost",
        "right/001.png": r"reference .*left.001\.plx: .*damaged",
        "right/002.plx": r"right.002\.plx: ",
    }.items():
        with pytest.raises(parallax.Error, match=cause):
            archive.read_many(["right/003.png", name])
    assert same(archive["right/003.png"], original("right/003.png"))
    with pytest.raises(parallax.Error, match="nowhere: no such file"):
        parallax.Archive(tmp_path / "nowhere")
    with pytest.raises(parallax.Error, match="not a regular file"):
        parallax.read(root)
    with pytest.raises(parallax.Error, match="not a usable path"):
        parallax.read("a\0b")


def test_a_file_replaced_by_one_of_the_same_size_and_time(tmp_path: Path) -> None:
    path, sizes = tmp_path / "a.plx", set()
    for value in (10, 20):
        image = np.full((8, 8), value, "u1")
        sizes.add(path.write_bytes(parallax.pack(image)))
        os.utime(path, (1, 1))
        assert same(parallax.read(path), image)
    assert len(sizes) == 1
