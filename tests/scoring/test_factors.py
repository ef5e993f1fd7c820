"""Factor analysis, checked against independent calculations."""

import json

import numpy as np
import pandas as pd
import pytest
from factor_analyzer import Rotator, calculate_bartlett_sphericity, calculate_kmo
from scipy.optimize import approx_fprime
from sklearn.decomposition import FactorAnalysis

from tuyere.errors import InputError
from tuyere.scoring.choices import Extraction, Rotation
from tuyere.scoring.factors import analyse_factors, communalities_by_extraction, screen_columns

FITTED = [Extraction.ULS, Extraction.GLS, Extraction.ML]


def sample_of(products):
    """A table whose correlations are exactly these, off the diagonal."""
    correlation = np.array(products)
    np.fill_diagonal(correlation, 1)
    noise = np.random.default_rng(0).normal(size=(200, len(correlation)))
    white = np.linalg.qr(noise - noise.mean(axis=0)).Q
    return pd.DataFrame(white @ np.linalg.cholesky(correlation).T).add_prefix("x")


@pytest.fixture(scope="module")
def three_factors():
    """Nine columns: four, three and two of them follow one hidden factor each."""
    random = np.random.default_rng(0)
    pattern = np.repeat(np.eye(3), [4, 3, 2], axis=1) + 0.15 * random.normal(size=(3, 9))
    values = random.normal(size=(800, 3)) @ pattern + random.normal(size=(800, 9)) * np.linspace(0.2, 0.9, 9)
    return pd.DataFrame(values, columns=list("abcdefghi"))


def test_the_hidden_factors_are_found_largest_first(three_factors):
    analysis = analyse_factors(three_factors, Rotation.QUARTIMAX)
    assert analysis.loadings.idxmax(axis=1).str[-1].tolist() == list("111122233")
    assert analysis.eigenvalues.sum() == pytest.approx(9)
    assert analysis.variances.sum() == pytest.approx(analysis.eigenvalues[:3].sum())
    scores = (three_factors - three_factors.mean()) / three_factors.std() @ analysis.score_coefficients
    np.testing.assert_allclose(scores.cov(), np.eye(3), atol=1e-9)


@pytest.mark.filterwarnings("ignore:The inverse of the variance-covariance")
def test_kmo_bartlett_and_varimax_agree_with_factor_analyzer(three_factors):
    analysis = analyse_factors(three_factors, Rotation.VARIMAX)
    assert analysis.kmo == pytest.approx(calculate_kmo(three_factors)[1])
    assert analysis.bartlett_chi_square == pytest.approx(calculate_bartlett_sphericity(three_factors)[0])
    theirs = Rotator("varimax", tol=1e-9).fit_transform(
        analyse_factors(three_factors, Rotation.NONE).loadings.to_numpy()
    )
    np.testing.assert_allclose(np.sort(np.abs(analysis.loadings)), np.sort(np.abs(theirs)), atol=1e-3)


@pytest.mark.parametrize(("rotation", "gamma"), [("quartimax", 0), ("varimax", 1), ("equamax", 1.5)])
def test_no_small_turn_improves_a_rotation(three_factors, rotation, gamma):
    loadings = analyse_factors(three_factors, Rotation(rotation)).loadings.to_numpy()
    loadings = loadings / np.linalg.norm(loadings, axis=1, keepdims=True)

    def criterion(turned):
        return (turned**4).sum() - gamma / 9 * ((turned**2).sum(axis=0) ** 2).sum()

    for pair in [0, 1], [0, 2], [1, 2]:
        for angle in -0.001, 0.001:
            turned = loadings.copy()
            turned[:, pair] = loadings[:, pair] @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
            assert criterion(turned) < criterion(loadings)


def test_a_repeated_column_can_be_analysed(three_factors):
    analysis = analyse_factors(three_factors.assign(twin=three_factors.a), Rotation.QUARTIMAX)
    assert np.isfinite([*analysis.score_coefficients.to_numpy().ravel(), analysis.kmo, analysis.bartlett_p]).all()


def test_a_table_that_cannot_be_analysed_says_why(three_factors):
    for table, reason in (
        (three_factors.assign(b=1), "constant column.*remove b"),
        (three_factors.assign(b=np.nan), "no values in b"),
        (three_factors[:9], "9 complete rows of 9"),
    ):
        with pytest.raises(InputError, match=reason):
            analyse_factors(table, Rotation.VARIMAX)


@pytest.mark.parametrize("rotation", [Rotation.QUARTIMAX, Rotation.VARIMAX, Rotation.EQUAMAX])
def test_a_rotation_leaves_a_start_that_has_no_slope(rotation):
    """Two like clusters: unrotated, every column lies midway between the factors."""
    pattern = np.repeat([[0.8, 0.2], [0.2, 0.8]], 3, axis=0)
    analysis = analyse_factors(sample_of(pattern @ pattern.T), rotation, extraction=Extraction.ULS)
    np.testing.assert_allclose(np.sort(analysis.loadings), np.sort(pattern), atol=1e-4)


@pytest.mark.parametrize("extraction", FITTED)
def test_a_fit_recovers_a_population_model(extraction):
    pattern = np.random.default_rng(1).uniform(-0.55, 0.55, size=(10, 3))
    analysis = analyse_factors(sample_of(pattern @ pattern.T), Rotation.VARIMAX, extraction=extraction, factors=3)
    np.testing.assert_allclose(analysis.loadings @ analysis.loadings.T, pattern @ pattern.T, atol=1e-5)
    np.testing.assert_allclose(analysis.communalities, (pattern**2).sum(axis=1), atol=1e-5)
    assert analysis.heywood == []


@pytest.mark.parametrize("extraction", FITTED)
def test_a_fit_minimises_its_own_criterion_and_no_other(three_factors, extraction):
    analysis = analyse_factors(three_factors.iloc[:, :7], Rotation.VARIMAX, extraction=extraction)
    seen = three_factors.iloc[:, :7].corr().to_numpy()

    def criteria(unknowns):
        loadings = unknowns[7:].reshape(7, -1)
        model = loadings @ loadings.T + np.diag(unknowns[:7])
        ratios = np.linalg.eigvals(np.linalg.solve(model, seen)).real
        return [((seen - model) ** 2).sum(), ((1 - 1 / ratios) ** 2).sum(), (ratios - np.log(ratios)).sum()]

    slopes = approx_fprime(np.r_[1 - analysis.communalities, analysis.loadings.to_numpy().ravel()], criteria)
    assert (np.abs(slopes).max(axis=1) < 1e-4).tolist() == [method is extraction for method in FITTED]


def test_maximum_likelihood_agrees_with_scikit_learn(three_factors):
    table = three_factors.iloc[:, :7]
    theirs = FactorAnalysis(2, tol=1e-8, svd_method="lapack").fit(table / table.std(ddof=0))
    ours = analyse_factors(table, Rotation.NONE, extraction=Extraction.ML)
    np.testing.assert_allclose(1 - ours.communalities, theirs.noise_variance_, atol=1e-3)


def test_image_factors_are_the_components_of_what_the_other_columns_predict(three_factors):
    values = ((three_factors - three_factors.mean()) / three_factors.std()).to_numpy()
    others = [np.delete(values, column, axis=1) for column in range(9)]
    images = np.transpose([rest @ np.linalg.lstsq(rest, own)[0] for rest, own in zip(others, values.T, strict=True)])
    errors = (values - images).std(axis=0, ddof=1)
    variances, directions = np.linalg.eigh(np.cov(images / errors, rowvar=False))
    expected = errors[:, None] * directions[:, -3:] * np.sqrt(variances[-3:])
    loadings = analyse_factors(three_factors, Rotation.VARIMAX, extraction=Extraction.IMAGE).loadings
    np.testing.assert_allclose(loadings @ loadings.T, expected @ expected.T, atol=1e-9)


@pytest.mark.parametrize("extraction", FITTED)
def test_a_heywood_case_is_bounded_and_reported(tuyere, extraction):
    pattern = [1.05, 0.7, 0.6, 0.5]
    sample_of(np.outer(pattern, pattern)).to_csv("t.csv", index=False)
    outcome = tuyere("factors", "t.csv", "--extraction", extraction, "--json")
    report = json.loads(outcome.out)
    assert (report["heywood"], report["communalities"]["x0"]) == (["x0"], pytest.approx(0.999))
    assert "held at 0.999 for x0" in outcome.err


def test_an_extraction_that_cannot_work_says_why(three_factors):
    summed = three_factors.assign(total=(three_factors.a + three_factors.e).round(4))
    for table, extraction, factors, reason in (
        *((summed, extraction, None, "^a, e, total follow from one another") for extraction in ("gls", "ml", "image")),
        (summed, "principal", 11, "ask for 1 to 10"),
        (three_factors.assign(twin=three_factors.a), "principal", 10, "at most 9"),
        (three_factors, "uls", 6, "degrees of freedom.*at most 5"),
        (three_factors[["a", "b"]], "ml", None, "at least 3 columns"),
        (three_factors, "image", 9, "finds . factors"),
    ):
        with pytest.raises(InputError, match=reason):
            analyse_factors(table, Rotation.VARIMAX, extraction=Extraction(extraction), factors=factors)


def test_extractions_are_compared_where_they_work(three_factors):
    compared = communalities_by_extraction(three_factors)
    assert list(compared) == ["principal", "uls", "gls", "ml", "image"]
    for extraction in Extraction:
        alone = analyse_factors(three_factors, Rotation.VARIMAX, extraction=extraction)
        np.testing.assert_allclose(compared[extraction], alone.communalities)
    singular = communalities_by_extraction(three_factors.assign(twin=three_factors.a))
    assert list(singular.dropna(axis=1)) == ["principal", "uls"]


def test_screening_drops_the_weakest_once_and_leaves_three():
    pattern = np.array([0.2, 0.9, 0.8, 0.4, 0.85, 0.75])
    table = sample_of(np.outer(pattern, pattern))
    options = {"extraction": Extraction.ML, "factors": 1}
    analysis, dropped = screen_columns(table, Rotation.VARIMAX, **options)
    assert dropped == pytest.approx({"x0": 0.04, "x3": 0.16}, abs=1e-5)
    assert list(analysis.loadings.index) == ["x1", "x2", "x4", "x5"]
    assert list(screen_columns(table, Rotation.VARIMAX, 1, **options)[0].loadings.index) == ["x1", "x2", "x4"]


def test_the_command_reports_every_table(tuyere, three_factors):
    table = three_factors.rename(columns={"a": "Blast Volume"}).assign(twin=three_factors.a)
    table.to_csv("t.csv", index=False)
    outcome = tuyere("factors", "t.csv", "--factors", 2, "--compare", "--json")
    report = json.loads(outcome.out)
    pd.testing.assert_frame_equal(pd.DataFrame(report["correlation"]), table.corr())
    assert (report["bartlett"]["df"], len(report["loadings"]["Blast Volume"])) == (45, 2)
    assert sum(report["variance_explained"]["factors"]) == pytest.approx(sum(report["eigenvalues"][:2]) / 10)
    assert report["communalities_by_extraction"]["ml"]["b"] is None
    assert "some columns follow from others" in outcome.err
    text = tuyere("factors", "t.csv", "--compare").out
    for part in "Pearson", "KMO", "df 45", "by extraction", "cumulative %", "communality", "Score coefficients":
        assert part in text


def test_the_command_cleans_and_screens_only_when_asked(tuyere, three_factors):
    table = three_factors.assign(stuck=three_factors.i.where(three_factors.index > 99, 1))
    table.loc[5, "b"] = np.nan
    table.to_csv("t.csv", index=False)

    def run(*arguments):
        outcome = tuyere("factors", "--json", "--factors", 2, *arguments)
        return json.loads(outcome.out), outcome.err

    report, notes = run("t.csv")
    assert (list(report["loadings"]), "rows that lack a value" in notes) == (list(table), True)
    weak = {name: share for name, share in report["communalities"].items() if share < 0.5}
    assert weak
    assert run("--screen", "t.csv")[0]["screened_out"] == run("t.csv", "--screen")[0]["screened_out"] == weak
    assert len(run("t.csv", "--screen", 0.99)[0]["loadings"]) == 3
    report, notes = run("t.csv", "--clean")
    assert list(report["loadings"]) == list(three_factors)
    assert "left out stuck" in notes
    assert any(line.startswith("b: ") and "filled 1 " in line for line in notes.splitlines())
