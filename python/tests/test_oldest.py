"""The oldest scikit-learn that is supported, which `scripts/set-up-python` installs beside the newest."""

import os
import subprocess
import sys

import pytest
from common import ROOT

OLDEST = ROOT / ".venv/oldest"
SCRIPT = """
import minrisk, numpy as np, sklearn
from common import CLASSES, small
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

assert f"scikit-learn>={sklearn.__version__.rsplit('.', 1)[0]}" in open(PYPROJECT).read()
y = np.arange(120) % 2
X = np.random.default_rng(0).integers(4, size=(120, 3)) + 4.0 * y[:, None]
for cls in CLASSES:
    pipeline = make_pipeline(StandardScaler(with_mean=False), small(cls))
    assert np.isfinite(cross_val_score(pipeline, X, y + 1, cv=2, error_score="raise")).all()
assert minrisk.GaussianNB().fit(X, y).score(X, y) == 1
assert minrisk.KNeighborsClassifier(3).fit(X, y).kneighbors_graph(X).nnz == 360
assert minrisk.LogisticRegression().fit(X, y).sparsify().coef_.format == "csr"
"""


@pytest.mark.skipif(not OLDEST.is_dir(), reason="it has no wheel for this Python, or was not installed")
def test_estimators_work_with_the_oldest_scikit_learn():
    paths = os.pathsep.join(map(str, [OLDEST, ROOT / "python", ROOT / "python/tests"]))
    script = f"PYPROJECT = {str(ROOT / 'pyproject.toml')!r}{SCRIPT}"
    subprocess.run([sys.executable, "-c", script], env={**os.environ, "PYTHONPATH": paths}, check=True)
