"""Programs written for scikit-learn give the same answers when only the import changes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from common import PUBLIC, TWINS, each_class, small
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import calibration, compose, ensemble, feature_selection, inspection, model_selection, multiclass
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import minrisk as mr

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.poisson(3, (150, 3)).astype(float), columns=list("abc"))
Z = FRAME.to_numpy() @ [1, -1, 0.5] + RNG.normal(size=150)
Y, WEIGHTS, GROUPS = np.digitize(Z, [0, 3]), RNG.random(150) + 0.1, np.arange(150) % 5


def logistic(library):
    return library["LogisticRegression"](tol=1e-9, max_iter=1000)


def search_over_columns(library):
    frame = FRAME.assign(shop=np.array(list("vwxyz"))[GROUPS])
    columns = compose.make_column_transformer((StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["shop"]))
    pipeline, grid = make_pipeline(columns, logistic(library)), {"logisticregression__C": [0.1, 1]}
    search = model_selection.GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=2, n_jobs=2)
    return search.fit(frame, Y).predict_proba(frame)


def polars_throughout(library):
    steps = StandardScaler(), library["LinearDiscriminantAnalysis"](), logistic(library)
    pipeline = make_pipeline(*steps).set_output(transform="polars")
    return model_selection.cross_val_score(pipeline, pl.from_pandas(FRAME), pl.Series(Y), scoring="neg_log_loss")


def calibrated(library):
    model = calibration.CalibratedClassifierCV(library["MultinomialNB"](), cv=2)
    return model.fit(sparse.csr_array(FRAME), Y, sample_weight=WEIGHTS).predict_proba(FRAME.to_numpy())


def importance(library):
    return inspection.permutation_importance(library["Ridge"]().fit(FRAME, Z), FRAME, Z, random_state=0).importances


def selected(library):
    return feature_selection.RFE(library["Lasso"](0.1), n_features_to_select=1).fit(FRAME, Z).ranking_


def stacked(library):
    members = [("bayes", library["GaussianNB"]()), ("rest", multiclass.OneVsRestClassifier(logistic(library)))]
    return ensemble.StackingClassifier(members, logistic(library), cv=2).fit(FRAME, Y).predict_proba(FRAME)


def weights_routed_to_the_fit_alone(library):
    with sklearn.config_context(enable_metadata_routing=True):
        model = library["RidgeCV"]().set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        return model_selection.cross_val_score(model, FRAME, Z, params={"sample_weight": WEIGHTS})


def sparse_arrays_on_request(library):
    with sklearn.config_context(sparse_interface="sparray"):
        graph = library["KNeighborsRegressor"]().fit(FRAME, Z).kneighbors_graph()
        found = graph, library["Lasso"]().fit(FRAME, Z).sparse_coef_, logistic(library).fit(FRAME, Y).sparsify().coef_
    return [isinstance(one, sparse.sparray) for one in found]


def subclassed(library):
    class Scaled(library["Ridge"]):
        def fit(self, X, y):
            self.scaler_ = StandardScaler().fit(X)
            return super().fit(self.scaler_.transform(X), y)

    model = Scaled().fit(FRAME, Z)
    return model.coef_ / model.scaler_.scale_


@pytest.mark.parametrize(
    "program",
    [
        *(search_over_columns, polars_throughout, calibrated, importance, selected, stacked),
        *(weights_routed_to_the_fit_alone, sparse_arrays_on_request, subclassed),
    ],
)
def test_a_program_gives_the_same_answer(program):
    assert_allclose(program(PUBLIC), program(TWINS), atol=1e-5)


def test_bayes_decision_routes_metadata_to_its_estimator():
    with sklearn.config_context(enable_metadata_routing=True):
        inner = mr.LogisticRegressionCV(Cs=2, cv=model_selection.GroupKFold(2))
        pipeline = make_pipeline(mr.BayesDecision(inner)).fit(FRAME, Y, groups=GROUPS)
        assert_array_equal(pipeline[0].estimator_.scores_[0], clone(inner).fit(FRAME, Y, groups=GROUPS).scores_[0])


def test_a_new_fit_keeps_no_results_of_the_last():
    model = mr.RidgeCV(store_cv_results=True).fit(FRAME, Z)
    assert not hasattr(model.set_params(store_cv_results=False).fit(FRAME, Z), "cv_results_")


@each_class
def test_a_notebook_shows_an_estimator(cls):
    assert cls.__name__ in small(cls)._repr_html_()
    assert "n_features_in_" in small(cls).fit(FRAME, Y + 1)._repr_html_()
