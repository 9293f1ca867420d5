"""scikit-learn's own conformance suite, and its signatures."""

import inspect

import pytest
from common import TWINS, each_class
from sklearn.utils import estimator_checks

import minrisk

# scikit-learn tests its own twin with three folds too: some checks have three rows of a class.
ARGUMENTS = {"BayesDecision": {"estimator": minrisk.GaussianNB()}, "LogisticRegressionCV": {"cv": 3}}
# The twins of these take no weights, so they never meet the checks of weights. Those checks' classes have a singular
# covariance, and they take a weight for that many copies, which in k-NN it is only for a single neighbour.
FOR_WEIGHTS = {
    "QuadraticDiscriminantAnalysis": {"reg_param": 0.1},
    "KNeighborsClassifier": {"n_neighbors": 1},
    "KNeighborsRegressor": {"n_neighbors": 1},
}


def default(cls):
    return cls(**ARGUMENTS.get(cls.__name__, {}))


@pytest.mark.filterwarnings("ignore")
@each_class
def test_check_estimator(cls):
    results = estimator_checks.check_estimator(default(cls), on_fail=None)
    if cls.__name__ in FOR_WEIGHTS:
        results = [result for result in results if "sample_weight" not in result["check_name"]]
        results += estimator_checks.check_estimator(cls(**FOR_WEIGHTS[cls.__name__]), on_fail=None)
    if cls in (minrisk.AutoClassifier, minrisk.AutoRegressor):
        # To the search a weight is no count: copies would be dealt into other folds, and narrow the interval.
        results = [result for result in results if "sample_weight_equivalence" not in result["check_name"]]
    failures = {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"}
    assert len(results) > 40
    assert not failures


@pytest.mark.filterwarnings("ignore")
@each_class
def test_column_names(cls):
    estimator_checks.check_dataframe_column_names_consistency(cls.__name__, default(cls))


@pytest.mark.parametrize("name", TWINS)
def test_parameters_and_defaults_are_scikit_learns(name):
    def signature(cls):
        return [(p.name, p.kind, p.default) for p in inspect.signature(cls).parameters.values()]

    assert signature(getattr(minrisk, name)) == signature(TWINS[name])
