import warnings

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from modelbuilder.trainers.sdca import kernels
from modelbuilder.trainers.sdca.estimators import SdcaClassifier, SdcaRegressor

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
TIGHT = {"tol": 1e-9, "max_iter": 20_000, "random_state": 0}


def problem(rows=200, columns=12, classes=0, layout=np.asarray, density=0.3):
    random = np.random.default_rng(rows + columns)
    features = random.gamma(2, size=(rows, columns)) * (random.random((rows, columns)) < density)
    signal = features @ random.normal(size=columns)
    labels = signal / signal.std() + random.normal(0, 0.5, rows)
    if classes:
        labels = np.digitize(labels, np.quantile(labels, np.linspace(0, 1, classes + 1)[1:-1] ** 2))
    return layout(features), labels, random.uniform(0, 2, rows)


def objective(model, features, labels, loss, l2, l1=0.0, weights=None):
    scores = features @ model.coef_.T + model.intercept_
    if loss == "squared_error":
        losses = (scores - labels) ** 2 / 2
    elif loss == "log_loss" and scores.shape[1] > 1:
        losses = logsumexp(scores, axis=1) - scores[np.arange(len(labels)), labels]
    else:
        margins = scores * (2 * np.eye(labels.max() + 1)[labels] - 1)[:, -scores.shape[1] :]
        shortfalls = np.maximum(1 - margins, 0)
        losses = {"log_loss": np.logaddexp(0, -margins), "hinge": shortfalls, "squared_hinge": shortfalls**2}[loss]
        losses = losses.sum(axis=1)
    return np.average(losses, weights=weights) + l2 / 2 * (model.coef_**2).sum() + l1 * np.abs(model.coef_).sum()


@pytest.fixture(params=[np.asarray, sparse.csr_matrix], ids=["dense", "csr"])
def layout(request):
    return request.param


@pytest.mark.parametrize(
    "estimator",
    [
        SdcaRegressor(),
        SdcaRegressor("huber"),
        SdcaClassifier(),
        SdcaClassifier("hinge"),
        SdcaClassifier("squared_hinge"),
    ],
    ids=lambda estimator: estimator.loss,
)
def test_scikit_learns_checks_pass(estimator):
    inexact = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    warnings.simplefilter("ignore")  # Some checks fit a few separable rows, whose optimum is nearly zero.
    check_estimator(estimator, expected_failed_checks=dict.fromkeys(inexact, "equal only within the tolerance"))


@pytest.mark.parametrize("shape", [(200, 12), (40, 90)], ids=["tall", "wide"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_ridge_optimum(layout, shape, fit_intercept):
    features, labels, weights = problem(*shape)
    ours = SdcaRegressor(l2=0.01, fit_intercept=fit_intercept, **TIGHT).fit(layout(features), labels, weights)
    theirs = Ridge(0.01 * weights.sum(), fit_intercept=fit_intercept).fit(features, labels, weights)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-3)


@pytest.mark.parametrize("shape", [(200, 12), (40, 90)], ids=["tall", "wide"])
def test_elastic_net_optimum_has_the_same_exact_zeros(layout, shape):
    features, labels, _ = problem(*shape)
    ours = SdcaRegressor(l2=1e-3, l1=0.2, **TIGHT).fit(layout(features), labels)
    theirs = ElasticNet(alpha=0.201, l1_ratio=0.2 / 0.201, tol=1e-12).fit(features, labels)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    assert (theirs.coef_ == 0).any()
    assert ((ours.coef_ == 0) == (theirs.coef_ == 0)).all()


def test_huber_optimum(layout):
    features, labels, _ = problem()
    labels[:5] += 50

    def value(parameters):
        errors = np.abs(features @ parameters[1:] + parameters[0] - labels)
        return np.where(errors < 0.3, errors**2 / 2, 0.3 * errors - 0.045).mean() + 0.005 * (parameters[1:] ** 2).sum()

    ours = SdcaRegressor("huber", l2=0.01, epsilon=0.3, **TIGHT).fit(layout(features), labels)
    assert value(np.r_[ours.intercept_, ours.coef_]) == pytest.approx(minimize(value, np.zeros(13)).fun, rel=1e-6)


@pytest.mark.parametrize("classes", [2, 3, 11])
@pytest.mark.parametrize("l1", [0.0, 0.01])
def test_logistic_optimum(layout, classes, l1):
    features, labels, weights = problem(classes=classes)
    ours = SdcaClassifier(l2=0.01, l1=l1, **TIGHT).fit(layout(features), labels, weights)
    options = {"l1_ratio": l1 / (0.01 + l1), "solver": "saga" if l1 else "lbfgs", "tol": 1e-8, "max_iter": 10_000}
    theirs = LogisticRegression(C=1 / ((0.01 + l1) * weights.sum()), **options).fit(features, labels, weights)
    values = [objective(model, features, labels, "log_loss", 0.01, l1, weights) for model in (ours, theirs)]
    assert values[0] == pytest.approx(values[1], rel=1e-6)
    np.testing.assert_allclose(ours.predict_proba(features), theirs.predict_proba(features), atol=1e-3)


@pytest.mark.parametrize("classes", [2, 11])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_support_vector_optimum(layout, classes, loss):
    features, labels, _ = problem(classes=classes)
    ours = SdcaClassifier(loss, l2=0.05, fit_intercept=False, **TIGHT).fit(layout(features), labels)
    theirs = LinearSVC(loss=loss, C=0.1, fit_intercept=False, tol=1e-8, max_iter=100_000).fit(features, labels)
    values = [objective(model, features, labels, loss, 0.05) for model in (ours, theirs)]
    assert values[0] == pytest.approx(values[1], rel=1e-6)


def test_hinge_intercept_is_unpenalised_as_in_libsvm(layout):
    features, labels, _ = problem(classes=2)
    ours = SdcaClassifier("hinge", l2=0.05, **TIGHT).fit(layout(features), labels)
    theirs = SVC(kernel="linear", C=0.1, tol=1e-8).fit(features, labels)
    values = [objective(model, features, labels, "hinge", 0.05) for model in (ours, theirs)]
    assert values[0] == pytest.approx(values[1], rel=1e-6)


@pytest.mark.parametrize("l2", [1e-5, 100.0])
def test_a_label_far_from_zero_moves_only_the_intercept(layout, l2):
    features, labels, _ = problem(layout=layout)
    near, far = (SdcaRegressor(l2=l2, **TIGHT).fit(features, labels + shift) for shift in (0, 1e7))
    np.testing.assert_allclose(far.coef_, near.coef_, atol=1e-5)
    assert far.intercept_ - 1e7 == pytest.approx(near.intercept_, abs=1e-4)


@pytest.mark.parametrize("density", [0.3, 1])
def test_unscaled_columns_converge_with_the_defaults(layout, density):
    features, labels, _ = problem(density=density)
    features = (features + 10 * (features > 0)) * np.logspace(-2, 4, 12)
    ours, theirs = SdcaRegressor(random_state=0).fit(layout(features), labels), Ridge(1e-4 * 200).fit(features, labels)
    values = [objective(model, features, labels, "squared_error", 1e-4) for model in (ours, theirs)]
    assert values[0] == pytest.approx(values[1], rel=1e-4)


@pytest.mark.parametrize("loss", ["log_loss", "hinge", "squared_hinge"])
@pytest.mark.parametrize("tol", [0.1, 1e-3])
def test_the_gap_bounds_the_distance_to_the_optimum(layout, loss, tol):
    features, labels, _ = problem(classes=3, layout=layout)
    rough, exact = (
        SdcaClassifier(loss, l2=0.01, **{**TIGHT, "tol": each}).fit(features, labels) for each in (tol, 1e-7)
    )
    values = [objective(model, features, labels, loss, 0.01) for model in (rough, exact)]
    assert 0 < 1 - values[1] / values[0] <= rough.dual_gap_ <= tol
    assert len(rough.gap_curve_) == rough.n_iter_ < exact.n_iter_


def test_single_precision_reaches_the_same_optimum_on_many_weights():
    features, labels, _ = problem(300, 12_000, classes=9, layout=sparse.csr_matrix, density=0.003)
    single, double = (SdcaClassifier(l2=0.01, tol=tol, random_state=0).fit(features, labels) for tol in (1e-5, 1e-8))
    values = [objective(model, features, labels, "log_loss", 0.01) for model in (single, double)]
    assert values[0] == pytest.approx(values[1], rel=1e-5)


@pytest.mark.parametrize("shape", [(200, 12), (40, 90)], ids=["tall", "wide"])
@pytest.mark.parametrize("l1", [0.0, 0.01])
def test_a_warm_start_saves_passes_and_finds_the_same_optimum(layout, shape, l1):
    features, labels, _ = problem(*shape, classes=3, layout=layout)
    options = {"l1": l1, "tol": 1e-6, "random_state": 0}
    cold = SdcaClassifier(l2=0.01, **options).fit(features, labels)
    warm = SdcaClassifier(l2=0.011, warm_start=True, **options).fit(features, labels)
    warm.set_params(l2=0.01).fit(features, labels)
    assert warm.n_iter_ < cold.n_iter_
    np.testing.assert_allclose(warm.predict_proba(features), cold.predict_proba(features), atol=5e-3)


@pytest.mark.parametrize("shape", [(200, 12), (40, 90)], ids=["tall", "wide"])
def test_a_path_of_penalties_ends_at_the_optimum_even_from_rough_fits(layout, shape):
    features, labels, _ = problem(*shape)
    ours = SdcaRegressor(tol=0.3, warm_start=True, random_state=0)
    for l2 in (10, 1, 0.1):
        ours.set_params(l2=l2).fit(layout(features), labels)
    ours.set_params(l2=0.01, **TIGHT).fit(layout(features), labels)
    np.testing.assert_allclose(ours.coef_, Ridge(0.01 * len(labels)).fit(features, labels).coef_, atol=1e-4)


def test_a_warm_start_on_other_labels_forgets_the_old_ones():
    features, labels, _ = problem(classes=3)
    warm = SdcaClassifier(l2=0.01, warm_start=True, **TIGHT).fit(features, labels).fit(features, labels[::-1])
    cold = SdcaClassifier(l2=0.01, **TIGHT).fit(features, labels[::-1])
    np.testing.assert_allclose(warm.coef_, cold.coef_, atol=1e-3)


def test_running_out_of_passes_is_a_warning():
    features, labels, _ = problem()
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        assert SdcaRegressor(max_iter=2, tol=1e-12).fit(features, labels).n_iter_ == 2


def test_a_column_given_twice_in_a_row_counts_as_its_sum():
    features, labels, _ = problem(layout=sparse.csr_matrix)
    halves = sparse.csr_matrix(
        (features.data.repeat(2) / 2, features.indices.repeat(2), features.indptr * 2), (200, 24)
    )
    features.resize(200, 24)
    one, other = (SdcaRegressor(random_state=0).fit(each, labels) for each in (features, halves))
    np.testing.assert_array_equal(one.coef_, other.coef_)
    assert halves.nnz == 2 * features.nnz


@pytest.mark.parametrize(
    ("part", "position", "value"),
    [
        ("indices", 3, 12),
        ("indices", 3, -1),
        ("indptr", 5, 10**6),
        ("indptr", -1, 10**6),
        ("indptr", 0, -4),
        ("data", 3, np.nan),
        ("data", 3, np.inf),
    ],
)
def test_a_malformed_matrix_reaches_no_kernel(monkeypatch, part, position, value):
    features, labels, _ = problem(layout=sparse.csr_matrix)
    fitted = SdcaRegressor().fit(features, labels)
    for name in ("square_rows", "sweep_one", "sweep_many"):
        monkeypatch.setattr(kernels, name, lambda *_: pytest.fail("a kernel ran"))
    getattr(features, part)[position] = value
    with pytest.raises(ValueError, match=r"sparse matrix|NaN|infinity"):
        SdcaRegressor().fit(features, labels)
    with pytest.raises(ValueError, match=r"sparse matrix|NaN|infinity"):
        fitted.predict(features)


def test_other_bad_input_is_refused():
    features, labels, weights = problem()
    with pytest.raises(ValueError, match="features"):
        SdcaRegressor().fit(features, labels).predict(features[:, 1:])
    with pytest.raises(ValueError, match="Negative"):
        SdcaRegressor().fit(features, labels, -weights)
    with pytest.raises(ValueError, match="too large"):
        SdcaRegressor().fit(features * 1e200, labels)
    with pytest.raises(ValueError, match="'l2'"):
        SdcaRegressor(l2=0).fit(features, labels)
    with pytest.raises(ValueError, match="'loss'"):
        SdcaClassifier("huber").fit(features, labels > 0)


@pytest.mark.parametrize(
    ("name", "value"),
    [("l2", np.nan), ("l1", -1), ("epsilon", 0), ("tol", np.inf), ("max_iter", 1.5), ("warm_start", "no")],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"'{name}'"):
        SdcaRegressor(**{name: value}).fit(*problem())
