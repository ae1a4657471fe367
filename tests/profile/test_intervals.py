"""The 95% intervals, against a population whose shares have a closed form."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import ncx2

from chance import assert_holds
from pairlens import count_pairs
from pairlens._profile.alignment import headline, nearest_pairs

WIDTH, APART, SAMPLES = 4, 2.0, 300


def shares(radius, chance):
    """The congregation and alignment of two unit Gaussians."""
    same = chance * ncx2.cdf(radius**2 / 2, WIDTH, 0)
    different = (1 - chance) * ncx2.cdf(radius**2 / 2, WIDTH, APART**2 / 2)
    return same + different, same / (same + different)


@pytest.mark.parametrize("minority", [0.5, 0.25])
def test_the_intervals_cover_and_are_not_needlessly_wide(minority):
    rng, chance = np.random.default_rng(0), minority**2 + (1 - minority) ** 2
    radii = np.r_[np.linspace(0.5, 4.5, 17), np.inf]
    congregation, alignment = shares(radii[:-1], chance)
    nearest = brentq(lambda radius: shares(radius, chance)[0] - chance / 10, 0.1, 9)
    truths = congregation, alignment, (shares(nearest, chance)[1] - chance) / (1 - chance)
    covered = [], [], []
    for _ in range(SAMPLES):
        y = rng.random(120) < minority
        X = rng.standard_normal((120, WIDTH)) + APART * np.outer(y, np.eye(WIDTH)[0])
        counts = count_pairs(X, y, radii, per_point=True)
        intervals = (
            *(ends[:, :-1] for ends in counts._intervals(0.95)),
            headline(counts, nearest_pairs(counts), 0.95).interval,
        )
        for hits, truth, (low, high) in zip(covered, truths, intervals, strict=True):
            hits.append(~((truth < low) | (high < truth)))
    for hits in covered:
        assert_holds(hits, 0.95)
        assert_holds(np.reshape(hits, (SAMPLES, -1)).mean(axis=1), 0, most=0.975)


def test_a_few_agreeing_pairs_do_not_pin_the_alignment_at_one():
    counts = count_pairs([0, 0, 5, 5, 9], list("aabba"), [0], per_point=True)
    low, high = counts._intervals(0.95)[1][:, 0]
    assert counts.alignment[0] == high == 1 and low < 0.5


def test_the_interval_of_80_rows_holds_the_score_of_many():
    rng = np.random.default_rng(0)

    def score(n):
        y = rng.integers(10, size=n)
        counts = count_pairs(
            3.5 * np.eye(10, 32)[y] + rng.standard_normal((n, 32)), y, per_point=True
        )
        return headline(counts, nearest_pairs(counts), 0.95)

    truth = score(4000).score
    low, high = np.transpose([score(80).interval for _ in range(200)])
    assert_holds((low <= truth) & (truth <= high), 0.95)
    assert np.median(low) > 0.25
