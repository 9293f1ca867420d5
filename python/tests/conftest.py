"""What several files of tests need."""

import numpy as np
import pytest


@pytest.fixture
def photos(tmp_path):
    """A folder with a subfolder for each class."""
    random = np.random.default_rng(0)
    for at in range(24):
        path = tmp_path / "photos" / ["dark", "light"][at % 2] / f"{at}.pgm"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"P5 9 9 255 " + (random.integers(0, 99, 81) + at % 2 * 120).astype(np.uint8).tobytes())
    return tmp_path / "photos"
