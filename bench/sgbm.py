#!/usr/bin/env python3
"""Times the default matcher beside OpenCV's SGBM (MODE_HH), both on one core and without their files.

usage: sgbm.py PARALLAX studio|road FOLDER [studio|road FOLDER]...

Each folder has left.png and right.png. The kind picks SGBM's settings, which docs/performance.md gives.
A studio pair is matched over 0:60, and a road pair with no range given.
"""
import json
import subprocess
import sys
import time

import cv2

ROUNDS = 9
# The flags of parallax, and SGBM's shifts, block, P1, P2, cap and uniqueness.
KINDS = {"studio": (["--range", "0:60"], 64, 1, 8, 16, 7, 0), "road": ([], 160, 5, 100, 1600, 31, 10)}


def compare(parallax, kind, folder):
    flags, shifts, block, p1, p2, cap, uniqueness = KINDS[kind]
    paths = [f"{folder}/{view}.png" for view in ("left", "right")]
    views = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in paths]
    command = [parallax, "disparity", *paths, *flags, "--device", "cpu", "--threads", "1", "--json", "-o", "-"]
    ours, theirs = [], []
    for _ in range(ROUNDS):
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        ours.append(json.loads(done.stderr.splitlines()[-1])["seconds"])
        # A new matcher has to get its memory, as a new process does.
        sgbm = cv2.StereoSGBM_create(0, shifts, block, p1, p2, 1, cap, uniqueness, 100, 2, cv2.STEREO_SGBM_MODE_HH)
        start = time.perf_counter()
        sgbm.compute(*views)
        theirs.append(time.perf_counter() - start)
    print(f"{folder}: {1000 * min(ours):.1f} ms, SGBM {1000 * min(theirs):.1f} ms, ratio {min(ours) / min(theirs):.2f}")


if len(sys.argv) < 4 or len(sys.argv) % 2 or not set(sys.argv[2::2]) <= set(KINDS):
    sys.exit(__doc__)
cv2.setNumThreads(1)
print(f"OpenCV {cv2.__version__}; the best of {ROUNDS} alternating runs")
for kind, folder in zip(sys.argv[2::2], sys.argv[3::2]):
    compare(sys.argv[1], kind, folder)
