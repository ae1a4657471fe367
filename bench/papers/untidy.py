"""Is `rank` as sure as it says, on untidy data? python -m bench.papers.untidy ZOO... [--tasks 30]

A task hands `rank` four random encoders and a few labels, with one thing wrong. The truth is the
probe's accuracy on the distinct unlabelled rows of the labelled classes. With --more-labels, it
also adds the labels that `rank` asks for, and sees how often they settle the choice.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pairlens as pl

from .selection.tasks import true_accuracy
from .tables import markdown
from .zoo import Zoo, load_zoo

ENCODERS = 4


@dataclass(frozen=True)
class Setting:
    name: str
    shots: int = 5
    rare_share: float = 1.0  # of its unlabelled rows that each class but the first keeps
    foreign_share: float = 0.0  # of the rows
    merged: int = 1  # the zoo's classes under each label
    copies: bool = False  # of the labelled rows, with their labels
    wrong: int = 0  # labels


SETTINGS = (
    Setting("clean"),
    Setting("lopsided pool", rare_share=0.2),
    Setting("foreign rows", foreign_share=0.25),
    Setting("copies", copies=True),
    Setting("merged classes", merged=2),
    Setting("wrong labels", wrong=1),
    Setting("30 labels a class", shots=30),
    Setting("30 a class, lopsided", shots=30, rare_share=0.2),
)
HEADINGS = (
    "setting",
    "points lost",
    "by a random pick",
    "95% interval held",
    "its width",
    "winner named",
    "stated chance",
    "really best",
    "told lopsided",
    "told foreign",
)


def draw_rows(zoo: Zoo, setting: Setting, random: Any) -> tuple[NDArray[Any], ...] | None:
    """Rows, their true codes and their given ones, with -1 for none; or None, for few classes."""
    names = random.permutation(np.unique(zoo.labels))
    ways = 3 if len(names) >= 6 else 2
    if len(names) < ways * setting.merged + bool(setting.foreign_share):
        return None
    codes, known = np.full(len(zoo.labels), -2), np.zeros(len(zoo.labels), bool)
    for code, group in enumerate(names[: ways * setting.merged].reshape(ways, -1)):
        members = random.permutation(np.flatnonzero(np.isin(zoo.labels, group)))
        pool = round((len(members) - setting.shots) * (setting.rare_share if code else 1))
        codes[members[: setting.shots + pool]], known[members[: setting.shots]] = code, True
    others = random.permutation(np.flatnonzero(np.isin(zoo.labels, names[ways:])))
    odds = setting.foreign_share / (1 - setting.foreign_share)
    codes[others[: round(odds * np.sum(codes >= 0))]] = -1
    given = np.where(known, codes, -1)
    given[random.choice(np.flatnonzero(given == 0), setting.wrong, replace=False)] = 1
    rows = np.flatnonzero(codes > -2)
    return rows, codes[rows], given[rows]


def trials(zoo: Zoo, setting: Setting, tasks: int, more_labels: bool) -> Iterator[list[float]]:
    random = np.random.default_rng(0)
    for _ in range(tasks):
        if (drawn := draw_rows(zoo, setting, random)) is None:
            return
        rows, codes, given = drawn
        names = random.permutation(sorted(zoo.encoders))[:ENCODERS].tolist()
        encoders = {name: zoo.encoders[name][rows].astype(np.float32) for name in names}
        own, taught = codes >= 0, np.where(given >= 0, given, codes)
        truth = {
            k: true_accuracy(X[own], taught[own], given[own] >= 0) for k, X in encoders.items()
        }
        shown = np.r_[np.arange(len(rows)), np.flatnonzero((given >= 0) & setting.copies)]
        ranking = pl.rank({k: X[shown] for k, X in encoders.items()}, given[shown], unlabeled=-1)

        best, named = max(truth.values()), not ranking.too_close_to_call
        low, high = 100 * np.array([ranking.intervals[name] for name in truth]).T
        values, lost = np.array(list(truth.values())), best - truth[ranking.best]
        sure = [ranking.probability_best[ranking.best], lost == 0] if named else [np.nan] * 2
        told = [any(word in note for note in ranking.notes) for word in ("lopsided", "none of")]
        near = [
            best - truth[name] <= 1
            for name, chance in ranking.probability_near_best.items()
            if chance >= 0.8
        ]
        settled = np.nan
        if more_labels and ranking.labels_to_decide:
            added = random.permutation(np.flatnonzero(given < 0))[: ranking.labels_to_decide]
            given[added] = codes[added]
            again = pl.rank(encoders, given, unlabeled=-1)
            settled = max(again.probability_near_best.values()) >= 0.8
        held = np.mean((low <= values) & (values <= high))
        figures = [lost, best - values.mean(), held, np.mean(high - low), named, *sure, *told]
        yield [*figures, np.mean(near) if near else np.nan, settled]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.papers.untidy", description=__doc__)
    parser.add_argument("zoos", type=Path, nargs="+", help="folders of .npy files and labels.npy")
    parser.add_argument("--tasks", type=int, default=30, help="for each zoo and setting")
    parser.add_argument("--only", help="the settings whose names hold this text")
    parser.add_argument("--more-labels", action="store_true")
    options = parser.parse_args(arguments)
    zoos, lines, every = list(map(load_zoo, options.zoos)), [], []
    for setting in (setting for setting in SETTINGS if (options.only or "") in setting.name):
        found = [
            row for zoo in zoos for row in trials(zoo, setting, options.tasks, options.more_labels)
        ]
        if found:
            means = np.ma.masked_invalid(np.array(found, float)).mean(axis=0).filled(np.nan)
            lines.append([setting.name, *(f"{value:.2f}" for value in means[:-2])])
            every += found
    print(markdown(HEADINGS, lines))
    claims = "said to be within a point of the best, and was", "settled by the labels asked for"
    for claim, outcomes in zip(claims, np.array(every, float).T[-2:], strict=True):
        if len(outcomes := outcomes[~np.isnan(outcomes)]):
            print(f"{claim}: {outcomes.mean():.0%} of {len(outcomes)}")


if __name__ == "__main__":
    main()
