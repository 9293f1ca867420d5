"""How the default fit's time and memory grow with ten times the rows of Adult and the files of TrashNet.

usage: growth.py DATA    the folder of public data sets
"""

import sys
import tempfile
from pathlib import Path

from PIL import Image
from scale import command


def adult(data: Path, scratch: Path, copies: int) -> list[str | Path]:
    """Each copy of a row has another census weight, so that it is no repeat."""
    rows = [line.split(", ") for line in (data / "tables/adult.data").read_text().splitlines() if line]
    lines = (", ".join([*row[:2], str(int(row[2]) + copy), *row[3:]]) for copy in range(copies) for row in rows)
    (scratch / "adult.csv").write_text("\n".join(lines))
    return [scratch / "adult.csv", "--no-header", "--target", "last"]


def trashnet(data: Path, scratch: Path, copies: int) -> list[str | Path]:
    """Each copy of a photo is shifted by one more pixel."""
    for path in (data / "images/trashnet").glob("*/*"):
        (folder := scratch / path.parent.name).mkdir(exist_ok=True)
        with Image.open(path) as photo:
            for copy in range(copies):
                photo.crop((copy, 0, photo.width - 10 + copy, photo.height)).save(folder / f"{copy}-{path.name}")
    return [scratch]


if __name__ == "__main__":
    print("| Data | Time | Ten times the data | Ratio | Peak | Ten times the data | Ratio |\n|---" + "|--:" * 6 + "|")
    ratios = []
    for write in adult, trashnet:
        found = []
        for copies in 1, 10:
            with tempfile.TemporaryDirectory() as folder:
                arguments = write(Path(sys.argv[1]), Path(folder), copies)
                found.append(command("fit", *arguments, "-o", Path(folder, "model.minrisk")))
        (seconds, peak), (longer, higher) = found
        ratios += longer / seconds, higher / peak
        times = f"{seconds:.1f} s | {longer:.1f} s | {longer / seconds:.1f}×"
        print(f"| {write.__name__} | {times} | {peak:.0f} MB | {higher:.0f} MB | {higher / peak:.1f}× |", flush=True)
    sys.exit(max(ratios) > 12)
