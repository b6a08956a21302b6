import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from scipy import stats

from rlzoo.lab.experiments.statistics import estimate
from rlzoo.lab.experiments.tables import Table

NAMES = st.text("ab\\`*_[]()<>|~&$#@%^{}:;!-=/. \nγ", min_size=1, max_size=12)


def test_the_three_statistics():
    samples = np.array([[0.0, 1, 2, 3, 4, 11, 12, 87]])
    centres = [estimate(samples, name, 10).centre[0] for name in ("mean", "median", "iqm")]
    assert centres == [120 / 8, 3.5, (2 + 3 + 4 + 11) / 4]


def test_the_interval_of_a_large_sample_is_the_normal_one_and_is_repeatable():
    samples = np.random.default_rng(0).normal(size=(1, 400))
    centre, low, high = estimate(samples)
    half = 1.96 * samples.std() / 20
    assert (centre - low, high - centre) == (pytest.approx(half, rel=0.07),) * 2
    assert estimate(samples).low == low


def test_the_interval_is_scipys():
    samples = np.random.default_rng(1).normal(size=11)
    terms = {"n_resamples": 5000, "method": "percentile", "rng": np.random.default_rng(0)}
    theirs = stats.bootstrap((samples,), np.median, **terms).confidence_interval
    assert np.ravel(estimate(samples[None], "median")[1:]) == pytest.approx(theirs)


def test_one_seed_or_an_infinity_has_no_interval():
    assert np.isnan(estimate(np.array([[1.0]])).low).all()
    centre, low, _ = estimate(np.array([[1, -np.inf, 2], [5, 5, 5]]))
    np.testing.assert_equal((centre, low), ([-np.inf, 5], [np.nan, 5]))


@given(NAMES, NAMES)
def test_a_markdown_parser_reads_names_back_as_plain_text(caption, name):
    text = Table(caption, [["agent", "mean"], [name, "1 [0, 2]"]], 1).markdown()
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    parts = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in parts for child in children} == {"text"}
    cells = ["".join(child.content for child in children) for children in parts[-4:]]
    assert cells == ["agent", "mean", name.replace("\n", " ").strip(), "1 [0, 2]"]
    assert {token.tag for token in tokens} <= {"", "p", "table", "thead", "tbody", "tr", "th", "td"}


@given(NAMES, NAMES)
def test_latex_gets_no_command_from_a_name(caption, name):
    lines = Table(caption, [["agent", "mean"], [name, "1"]], 1).latex().splitlines()
    assert (len(lines), lines[0][0]) == (8, "%")
    harmless = r"\\[&%$#_{}]|\\text[a-z]+\{\}|\\ensuremath\{\\gamma\}|\{[][*]?\}"
    assert not set(re.sub(harmless, "", lines[5].removesuffix(r" & 1 \\"))) & set("\\&%$#_{}~^[*")
