"""Reads formula files on one thread, prints `<file><tab><LaTeX>` for a scorer, and times it.

`--degrade` first spoils each image as a poor scan would, by code apart from training's wear.
"""

import argparse
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from docanalysis import FormulaReader, InputError
from docanalysis.arrays import Array, Grey
from docanalysis.pages.images import read_grey


def degraded(image: Grey, random: np.random.Generator) -> Grey:
    """Tilted, at 75 to 100% of its resolution, blurred, grainy, and thresholded or a JPEG."""
    image = np.pad(image, 12, constant_values=255)
    rows, columns = image.shape
    turn = cv2.getRotationMatrix2D((columns / 2, rows / 2), random.uniform(-0.7, 0.7), 1)
    light: Array = cv2.warpAffine(image, turn, (columns, rows), borderValue=(255,)) / 255
    scale = random.uniform(0.75, 1)
    light = cv2.GaussianBlur(light, (0, 0), random.uniform(0.4, 0.8))
    light = cv2.resize(light, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    light = light + random.normal(0, random.uniform(0.02, 0.05), light.shape)
    if random.random() < 0.5:
        return np.where(light > random.uniform(0.68, 0.78), 255, 0).astype(np.uint8)
    grey = (30 + random.uniform(150, 210) * light).clip(0, 255).astype(np.uint8)
    _, data = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(40, 80))])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--model", choices=["tap", "abm", "abm-print", "abm-hand"])
    parser.add_argument("--models", type=Path, metavar="DIR")
    parser.add_argument("--degrade", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    reader, random, seconds = FormulaReader(options.models), np.random.default_rng(0), 0.0
    for path in options.files:
        given = degraded(read_grey(path), random) if options.degrade else path
        began = time.process_time()
        try:
            print(path, reader.read(given, options.model).latex, sep="\t")
        except InputError as error:
            print(f"{path}: {error}", file=sys.stderr)
        seconds += time.process_time() - began
    print(f"{1000 * seconds / len(options.files):.0f} CPU ms a formula", file=sys.stderr)


if __name__ == "__main__":
    main()
