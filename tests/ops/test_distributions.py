"""Each distribution against SciPy's law, at ordinary and extreme parameters, and NumPy's rules."""

import copy
import inspect
import math
import pickle

import numpy as np
import pytest
from scipy import stats
from support import assert_same

import glarray as xp
from glarray.random import RandomState, default_rng

each = pytest.mark.parametrize
COUNT = 20_000
LEVEL = 1e-4  # the seeds are fixed, and there are about a hundred tests
WIDE = xp.texture_config().default_float is xp.float64


def shown(value):
    return str(value) if isinstance(value, tuple | str) else ""


def drawn(name, *parameters, size=COUNT):
    return np.asarray(getattr(default_rng(5), name)(*parameters, size=size))


def assert_counts_follow(sample, law):
    """A chi-square test on bins of about equal chance, and on the tails."""
    levels = np.r_[0.001, np.linspace(0.02, 0.98, 30), 0.999]
    edges = np.unique(np.quantile(sample, levels, method="lower"))
    chances = np.diff(np.r_[0, law.cdf(edges), 1])
    found = np.bincount(np.searchsorted(edges, sample), minlength=len(chances))
    possible = chances > 0
    assert not found[~possible].any()
    assert stats.chisquare(found[possible], chances[possible] * len(sample)).pvalue > LEVEL


CONTINUOUS = [
    *[("beta", x, stats.beta(*x)) for x in [(2, 5), (0.5, 0.5), (0.1, 30), (1e5, 3e5)]],
    *[("chisquare", (k,), stats.chi2(k)) for k in (0.3, 1, 2, 7)],
    *[("f", x, stats.f(*x)) for x in [(3, 8), (0.5, 0.7), (1e6, 1e6)]],
    *[("gamma", (k, 2), stats.gamma(k, scale=2)) for k in (0.15, 1, 1.5, 12, 300, 1e8)],
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("lognormal", (1, 2), stats.lognorm(2, scale=math.e)),
    *[("noncentral_chisquare", x, stats.ncx2(*x)) for x in [(3, 2), (0.5, 0.2), (2, 1e6)]],
    ("noncentral_chisquare", (3, 0), stats.chi2(3)),
    ("noncentral_f", (3, 9, 4), stats.ncf(3, 9, 4)),
    *[("pareto", (a,), stats.lomax(a)) for a in (0.3, 3, 1e20)],
    *[("power", (a,), stats.powerlaw(a)) for a in (0.2, 5)],
    ("rayleigh", (3,), stats.rayleigh(scale=3)),
    ("standard_cauchy", (), stats.cauchy()),
    ("standard_exponential", (), stats.expon()),
    ("standard_gamma", (0.7,), stats.gamma(0.7)),
    *[("standard_t", (k,), stats.t(k)) for k in (0.3, 4)],
    *[("standard_t", (k,), stats.norm()) for k in (1e30, math.inf)],
    *[("triangular", (1, m, 5), stats.triang((m - 1) / 4, 1, 4)) for m in (1, 2, 5)],
    ("vonmises", (9, 0), stats.uniform(-math.pi, math.tau)),
    *[("vonmises", (0, k), stats.vonmises(k)) for k in (0.3, 4, 200)],
    ("vonmises", (0, 1e20), stats.norm(0, 1e-10)),
    *[("wald", (m, s), stats.invgauss(m / s, scale=s)) for m, s in [(3, 2), (1e6, 1), (1, 1e4)]],
    *[("weibull", (a,), stats.weibull_min(a)) for a in (0.3, 7)],
]


@each("name, parameters, law", CONTINUOUS, ids=shown)
def test_continuous(name, parameters, law):
    sample = drawn(name, *parameters)
    assert sample.dtype == xp.texture_config().default_float
    assert stats.kstest(sample.astype(float), law.cdf).pvalue > LEVEL


class TruncatedZipf:
    """Near an exponent of 1 the sum is near the integral, which ends at the largest integer."""

    def cdf(self, k):
        return (np.log(k + 0.5) + np.euler_gamma) / (math.log(xp.iinfo(int).max) + np.euler_gamma)


BINOMIALS = [(1, 0.5), (2, 0.5), (10, 0.3), (7, 0.99), (500, 0.6), (10**9, 2e-9), (10**9, 0.25)]
URNS = [
    (1, 1, 1),
    (7, 13, 12),
    (50, 3, 20),
    (400, 900, 100),
    (10**6, 10**5, 10**6),
    (5, 10**4, 999),
]
DISCRETE = [
    *[("binomial", x, stats.binom(*x)) for x in BINOMIALS],
    *[("geometric", (p,), stats.geom(p)) for p in (0.9, 0.2, 1e-7)],
    *[("hypergeometric", (g, b, n), stats.hypergeom(g + b, g, n)) for g, b, n in URNS],
    *[("logseries", (p,), stats.logser(p)) for p in (0.05, 0.6, 0.999)],
    *[("negative_binomial", x, stats.nbinom(*x)) for x in [(3, 0.4), (0.2, 0.01), (1e5, 0.75)]],
    *[("poisson", (m,), stats.poisson(m)) for m in (0.01, 0.7, 1, 3.5, 9.99, 120, 1e5, 1e9)],
    *[("zipf", (a,), stats.zipf(a)) for a in (1.8, 3, 8)],
    ("zipf", (1 + 1e-6,), TruncatedZipf()),
]


@each("name, parameters, law", DISCRETE, ids=shown)
def test_discrete(name, parameters, law):
    sample = drawn(name, *parameters)
    assert sample.dtype == xp.texture_config().default_int
    assert_counts_follow(sample, law)


@pytest.mark.skipif(not WIDE, reason="the parameters need 64 bits")
@each(
    "name, parameters, mean, variance",
    [
        ("poisson", (2.0**62,), 2**62, 2**62),
        ("binomial", (2**62, 0.25), 2**60, 3 * 2**58),
        ("hypergeometric", (2**60, 2**60, 2**60), 2**59, 2**57),
        ("standard_gamma", (2.0**80,), 2.0**80, 2.0**80),
    ],
    ids=shown,
)
def test_the_largest_parameters_give_normal_draws(name, parameters, mean, variance):
    sample = drawn(name, *parameters)
    assert stats.kstest((sample - mean) / math.sqrt(variance), "norm").pvalue > LEVEL
    assert sample.dtype.kind == "f" or abs((sample % 2).mean() - 0.5) < 0.02


def test_tiny_shapes_give_the_corners():
    assert stats.binomtest(int(drawn("beta", 1e-30, 3e-30).sum()), COUNT, 0.25).pvalue > LEVEL
    corners = drawn("dirichlet", [1e-30, 0, 3e-30])
    assert (corners.max(axis=1) == 1).all() and not corners[:, 1].any()
    assert stats.binomtest(int(corners[:, 0].sum()), COUNT, 0.25).pvalue > LEVEL


@each(
    "name, parameters, only",
    [
        ("binomial", (0, 0.3), 0),
        ("binomial", (9, 0), 0),
        ("binomial", (9, 1), 9),
        ("gamma", (0,), 0),
        ("gamma", (math.inf,), math.inf),
        ("gamma", (math.nan,), math.nan),
        ("geometric", (1,), 1),
        ("geometric", (1e-300,), xp.iinfo(int).max),
        ("hypergeometric", (0, 0, 0), 0),
        ("hypergeometric", (4, 0, 3), 3),
        ("hypergeometric", (4, 5, 9), 4),
        ("logseries", (0,), 1),
        ("negative_binomial", (3, 1), 0),
        ("noncentral_chisquare", (1, math.nan), math.nan),
        ("poisson", (0,), 0),
        ("vonmises", (1, math.inf), 1),
        ("vonmises", (1, math.nan), math.nan),
        ("weibull", (0,), 0),
        ("zipf", (math.inf,), 1),
    ],
    ids=shown,
)
def test_one_possible_value(name, parameters, only):
    np.testing.assert_array_equal(drawn(name, *parameters, size=500), only)


def test_each_element_has_its_own_parameters():
    means = [0.2, 4, 900]
    for sample, mean in zip(drawn("poisson", means, size=(COUNT, 3)).T, means, strict=True):
        assert_counts_follow(sample, stats.poisson(mean))
    for sample, k in zip(drawn("gamma", means, size=(COUNT, 3)).T, means, strict=True):
        assert stats.kstest(sample, stats.gamma(k).cdf).pvalue > LEVEL


def test_dirichlet():
    alpha = [0.3, 2, 5]
    sample = drawn("dirichlet", alpha)
    np.testing.assert_allclose(sample.sum(axis=1), 1, rtol=1e-6)
    for column, a in zip(sample.T, alpha, strict=True):
        assert stats.kstest(column, stats.beta(a, sum(alpha) - a).cdf).pvalue > LEVEL


def test_multinomial():
    sample = drawn("multinomial", 40, [0.1, 0, 0.5, 0.15, 0])  # the last takes what is left
    assert (sample.sum(axis=1) == 40).all() and not sample[:, 1].any()
    for columns, p in [([0], 0.1), ([2], 0.5), ([4], 0.25), ([0, 3], 0.25)]:
        assert_counts_follow(sample[:, columns].sum(axis=1), stats.binom(40, p))


def test_multivariate_hypergeometric():
    sample = drawn("multivariate_hypergeometric", [5, 30, 12], 20)
    assert (sample.sum(axis=1) == 20).all()
    for column, good in zip(sample.T, [5, 30, 12], strict=True):
        assert_counts_follow(column, stats.hypergeom(47, good, 20))


@each("method", ["svd", "cholesky"])
def test_multivariate_normal(method):
    mean, cov = [1, -2, 0], [[4, 1.5, 0], [1.5, 1, -0.2], [0, -0.2, 3]]
    sample = np.asarray(default_rng(0).multivariate_normal(mean, cov, COUNT, method=method))
    for direction in np.array([[1, 0, 0], [1, -2, 0], [1, 1, 1]]):
        law = stats.norm(direction @ mean, math.sqrt(direction @ cov @ direction))
        assert stats.kstest(sample @ direction, law.cdf).pvalue > LEVEL


@each("cov", [[[1, 2], [2, 1]], [[1, 0.5], [0, 1]]])
def test_a_covariance_that_is_none(cov):
    with pytest.warns(RuntimeWarning, match="positive-semidefinite") as caught:
        default_rng(0).multivariate_normal([0, 0], cov)
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="positive-semidefinite"):
        default_rng(0).multivariate_normal([0, 0], cov, check_valid="raise")
    default_rng(0).multivariate_normal([0, 0], [[1, 1], [1, 1]], check_valid="raise")


VALID = {name: parameters for name, parameters, _ in reversed(CONTINUOUS + DISCRETE)}
VECTORS = {
    "dirichlet": ([1, 2, 3],),
    "multinomial": (5, [0.5, 0.5]),
    "multivariate_hypergeometric": ([3, 4], 2),
    "multivariate_normal": ([0, 0], [[1, 0], [0, 1]]),
}


def outcome(rng, name, parameters, size):
    try:
        return np.shape(getattr(rng, name)(*parameters, size=size))
    except (ValueError, TypeError) as error:
        is_named = isinstance(rng, np.random.Generator) or f"{name}: " in str(error)
        return type(error) if is_named else error


@each("name", VALID | VECTORS)
def test_shapes_and_errors_are_numpys(name):
    valid = (VALID | VECTORS)[name]
    calls = [(valid, size) for size in (None, (), 0, 3, (2, 0, 3), -1, 1.5)]
    for k, x in enumerate(valid if name in VALID else ()):
        others = [[x, x], [[x]], [x, -1], -1, 0, 0.5, 1, 2, math.nan, 1j]
        if (name, k) == ("hypergeometric", 2):
            others.remove(0.5)  # NumPy truncates it only after its check
        calls += [((*valid[:k], y, *valid[k + 1 :]), None) for y in others]
        calls += [((*valid[:k], [x, x], *valid[k + 1 :]), size) for size in (3, (3, 2))]
    if name == "multinomial":
        calls += [(([[1], [2]], [[0.5, 0.5]] * 3), size) for size in (None, (4, 2, 3), 2)]
        calls += [((3, p), None) for p in ([], 0.5, [1], [0.7, 0.7, 0], [-0.5, 1], [math.nan, 0])]
    for call in calls:
        want = outcome(np.random.default_rng(0), name, *call)
        assert outcome(default_rng(0), name, *call) == want, call


def names_of(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


@each("owner", ["Generator", "RandomState"])
def test_every_method_takes_numpys_arguments(owner):
    theirs, ours = getattr(np.random, owner), getattr(xp.random, owner)
    for name in {name for name in dir(theirs) if name[0] != "_"} - {"bit_generator"}:
        wanted = names_of(getattr(theirs, name))
        assert wanted == ["args"] or names_of(getattr(ours, name))[: len(wanted)] == wanted, name
    assert set(np.random.__all__) <= set(xp.random.__all__)


def test_dtype_and_out():
    out = xp.zeros((2, 3), dtype=xp.float32)
    assert default_rng(1).standard_gamma([1, 2, 3], out=out) is out
    assert_same(out, np.asarray(default_rng(1).standard_gamma([1, 2, 3], (2, 3), xp.float32)))


def test_the_functions_share_one_state():
    xp.random.seed(3)
    rng = default_rng(3)
    assert_same(xp.random.rand(2, 3), np.asarray(rng.random((2, 3))))
    saved = xp.random.get_state()
    assert_same(xp.random.randn(4), np.asarray(want := rng.standard_normal(4)))
    assert_same(xp.random.randint(3, 9, 5), np.asarray(rng.integers(3, 9, 5)))
    xp.random.set_state(saved)
    assert_same(xp.random.standard_normal(4), np.asarray(want))
    assert xp.random.rand().shape == ()
    assert set(xp.random.random_integers(3, size=99).tolist()) == {1, 2, 3}
    with pytest.raises(TypeError, match="set_state: state must be a mapping"):
        xp.random.set_state(np.random.RandomState(0).get_state())


@each("clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_random_state_goes_on(clone):
    state = RandomState(8)
    state.rand(5)
    assert_same(clone(state).tomaxint(4), np.asarray(state.tomaxint(4)))


def test_a_bit_generator_is_a_seed():
    def first(bits):
        return xp.random.Generator(bits).bytes(13)

    assert first(xp.random.PCG64(1)) == first(xp.random.PCG64(1)) != first(xp.random.PCG64(2))
    assert first(xp.random.PCG64(1).jumped()) != first(xp.random.PCG64(1))
    assert len(first(0)) == 13


def test_a_list_is_shuffled_as_an_array_is():
    words = [str(k) for k in range(20)]
    default_rng(0).shuffle(words)
    assert words == [str(k) for k in default_rng(0).permutation(20).tolist()]


def test_permuted_orders_each_line_by_itself():
    x = xp.tile(xp.arange(3), (6000, 1))
    rows = np.asarray(default_rng(0).permuted(x, axis=1))
    assert (np.sort(rows) == [0, 1, 2]).all()
    assert stats.chisquare(np.unique(rows, axis=0, return_counts=True)[1]).pvalue > LEVEL
    assert len(np.unique(rows, axis=0)) == 6
    assert default_rng(0).permuted(x, out=x) is x
    assert_same(xp.bincount(x.ravel()), np.full(3, 6000, x.dtype))
    assert (np.sort(np.asarray(x)) != [0, 1, 2]).any()
