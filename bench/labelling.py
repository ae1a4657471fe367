"""Labelling a pool from nothing: `suggest` and `predict` against the usual ways.

    python -m bench.labelling loop ZOO... --out FOLDER [--runs N]    error against labels
    python -m bench.labelling random ZOO... [--runs N]               with labels drawn at random

A run draws nine tenths of a zoo as its pool; in every second run the classes shrink, the last to a
tenth. A method asks for one batch of labels a round, as many as there are classes and at least ten.
Its error is the share of the pool left wrong, after 2, 4 and 8 rounds. Each rival runs on every
encoder, and is credited with the best in hindsight. Errors are kept in FOLDER: delete one to rerun.
"""

import argparse
import json
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import LabelSpreading

import pairlens as pl
from pairlens._stats.components import Spectrum

from .papers.tables import markdown
from .papers.zoo import load_zoo

ROUNDS = (2, 4, 8)
RIVALS = ("random rows", "MaxHerding", "k-means, then margin")


def pools(zoo, runs):
    """The rows of each pool, their classes, and the size of a batch."""
    random, codes = np.random.default_rng(0), np.unique(zoo.labels, return_inverse=True)[1]
    ways = codes.max() + 1
    for run in range(runs):
        shares = 0.9 * np.geomspace(1, 0.1 if run % 2 else 1, ways)
        classes = [random.permutation(np.flatnonzero(codes == c)) for c in random.permutation(ways)]
        kept = [rows[: int(s * len(rows))] for rows, s in zip(classes, shares, strict=True)]
        rows = random.permutation(np.concatenate(kept))
        yield rows, codes[rows], max(ways, 10)


def label_in_rounds(ask, truth, batch):
    """The labels so far, with -1 for none, after each of ROUNDS."""
    known = np.full(len(truth), -1)
    for number in range(1, ROUNDS[-1] + 1):
        rows = ask(known, batch)
        known[rows] = truth[rows]
        if number in ROUNDS:
            yield known.copy()


def error(guesses, known, truth):
    return 100 * float(np.mean((known < 0) & (guesses != truth)))


class Rival:
    """Logistic regression on 128 principal components of one encoder, and three ways to ask."""

    def __init__(self, points, seed):
        self.points, self.seed = points - points.mean(axis=0), seed
        self.random = np.random.default_rng(seed)
        squares = np.square(self.points).sum(axis=1)
        self.kernel = np.exp(2 * self.points @ self.points.T - squares - squares[:, None])
        self.ways = dict(zip(RIVALS, [self.at_random, self.herding, self.margin], strict=True))

    def chances(self, known):
        chances, seen = np.zeros((len(known), known.max() + 2)), np.unique(known[known >= 0])
        chances[:, seen] = 1
        if len(seen) > 1:
            fit = LogisticRegression(C=10).fit(self.points[known >= 0], known[known >= 0])
            chances[:, seen] = fit.predict_proba(self.points)
        return chances

    def at_random(self, known, batch):
        return self.random.choice(np.flatnonzero(known < 0), batch, replace=False)

    def herding(self, known, batch):
        """Bae, Noh and Sutherland 2024."""
        covered, rows = self.kernel[known >= 0].max(axis=0, initial=0), []
        for _ in range(batch):
            rows.append(np.maximum(self.kernel, covered).sum(axis=1).argmax())
            covered = np.maximum(covered, self.kernel[rows[-1]])
        return rows

    def margin(self, known, batch):
        if (known < 0).all():
            away = KMeans(batch, n_init=3, random_state=self.seed).fit_transform(self.points)
            return list(dict.fromkeys([*away.argmin(axis=0), *range(len(known))]))[:batch]
        margins = np.diff(np.sort(self.chances(known))[:, -2:])[:, 0]
        return np.argsort(margins + 1e-9 * self.random.random(len(known)) + (known >= 0))[:batch]


def reduced(matrix):
    points = Spectrum(matrix - matrix.mean(axis=0, dtype=float)).components()[:, -128:]
    return (points / np.sqrt(np.square(points).sum(axis=1).mean())).astype(np.float32)


def rivals_errors(zoo, runs):
    """For each rival, the mean error after each of ROUNDS with its best encoder."""
    found = defaultdict(lambda: defaultdict(list))
    for encoder, matrix in zoo.encoders.items():
        points = reduced(matrix)
        for run, (rows, truth, batch) in enumerate(pools(zoo, runs)):
            rival = Rival(points[rows], run)
            for name, ask in rival.ways.items():
                stages = label_in_rounds(ask, truth, batch)
                errors = [error(rival.chances(y).argmax(axis=1), y, truth) for y in stages]
                found[name][encoder].append(errors)
    return {
        name: np.mean(min(by_encoder.values(), key=np.mean), axis=0).tolist()
        for name, by_encoder in found.items()
    }


def suggested(encoders, known, batch):
    return pl.suggest(encoders, known, batch, unlabeled=-1).rows


def judged(encoders, known, truth):
    """How `predict` does with these labels, and whether what it says of itself is true."""
    if len(np.unique(known[known >= 0])) < 2:
        return {"error": error(known.max(), known, truth)}
    found = pl.predict(encoders, known, unlabeled=-1)
    hits, (low, high) = found.labels == truth, found.interval
    accuracy = hits[known < 0].mean()
    return {
        "error": error(found.labels, known, truth),
        "bias": 100 * (found.accuracy - accuracy),
        "held": float(low <= accuracy <= high),
        "safe": found.n_safe,
        "safe and right": int(hits[found.safe].sum()),
        "unlabelled": int((known < 0).sum()),
    }


def our_trials(zoo, runs):
    trials = []
    for rows, truth, batch in pools(zoo, runs):
        encoders = {name: matrix[rows] for name, matrix in zoo.encoders.items()}
        for known in label_in_rounds(partial(suggested, encoders), truth, batch):
            trials.append(judged(encoders, known, truth))
    return trials


HONESTY = ["stated less true accuracy", "interval holds", "marked safe", "of those, right"]


def honesty(trials):
    total = {key: sum(trial.get(key, 0) for trial in trials) for key in max(trials, key=len)}
    count = sum("held" in trial for trial in trials)
    return [
        f"{total['bias'] / count:+.1f}",
        f"{total['held']:.0f} of {count}",
        f"{total['safe'] / total['unlabelled']:.0%}",
        f"{total['safe and right'] / total['safe']:.1%}" if total["safe"] else "–",
    ]


def kept(path, compute):
    if not path.exists():
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def study_loop(zoos, runs, out):
    out.mkdir(parents=True, exist_ok=True)
    curves, lines, ratios = {}, [], []
    for zoo in zoos:
        rivals = kept(out / f"{zoo.name}-{runs}-rivals.json", partial(rivals_errors, zoo, runs))
        trials = kept(out / f"{zoo.name}-{runs}-pairlens.json", partial(our_trials, zoo, runs))
        ours = np.reshape([trial["error"] for trial in trials], (runs, -1)).mean(axis=0)
        curves[zoo.name] = next(pools(zoo, 1))[2] * np.array(ROUNDS), {**rivals, "pairlens": ours}
        means = [np.mean(errors) for errors in (*rivals.values(), ours)]
        ratios.append(means[-1] / min(means[:-1]) if min(means[:-1]) else np.nan)
        lines.append([zoo.name, *(f"{m:.1f}" for m in means), f"{ratios[-1]:.2f}"])
        lines[-1] += honesty(trials)
    print(markdown(["zoo", *RIVALS, "pairlens", "ratio", *HONESTY], lines))
    print(f"\nMean ratio to the best rival: {np.nanmean(ratios):.2f}")
    draw(curves, out / "labelling.png")


def draw(curves, path):
    from matplotlib import pyplot

    from pairlens._views import drawing

    colors = [drawing.MUTED, drawing.GREEN, drawing.ORANGE, drawing.BLUE]
    with pyplot.rc_context(drawing.STYLE):
        rows = len(curves) // 4 + 1
        figure, grid = pyplot.subplots(rows, 4, figsize=(10, 2.4 * rows), layout="constrained")
        for axes, (name, (labels, errors)) in zip(grid.flat, curves.items(), strict=False):
            for color, (method, curve) in zip(colors, errors.items(), strict=True):
                axes.plot(labels, curve, "o-", color=color, label=method, markersize=4)
            axes.set(title=name, xlabel="labels", ylabel="rows left wrong, %", xticks=labels)
            axes.set_ylim(bottom=0)
        for axes in grid.flat[len(curves) :]:
            axes.axis("off")
        grid.flat[-1].legend(*grid.flat[0].get_legend_handles_labels(), loc="center")
        figure.savefig(path, dpi=90)
        pyplot.close(figure)


def study_random(zoos, runs):
    lines = []
    for zoo in zoos:
        random, trials, rivals = np.random.default_rng(1), [], defaultdict(list)
        narrow = {name: reduced(matrix) for name, matrix in zoo.encoders.items()}
        for rows, truth, batch in pools(zoo, runs):
            encoders = {name: matrix[rows] for name, matrix in zoo.encoders.items()}
            for rounds in ROUNDS:
                known = np.where(random.permutation(len(rows)) < rounds * batch, truth, -1)
                if len(np.unique(known)) < 3:
                    continue
                trials.append(judged(encoders, known, truth))
                for name, matrix in encoders.items():
                    probe = pl.Probe(unlabeled=-1).fit(matrix, known)
                    rivals["probe", name].append(error(probe.predict(matrix), known, truth))
                    spread = LabelSpreading("knn", n_neighbors=10, alpha=0.8, max_iter=100)
                    guesses = spread.fit(narrow[name][rows], known).transduction_
                    rivals["spreading", name].append(error(guesses, known, truth))
        best = [
            min(np.mean(rivals[kind, name]) for name in zoo.encoders)
            for kind in ("probe", "spreading")
        ]
        ours = np.mean([trial["error"] for trial in trials])
        lines.append([zoo.name, *(f"{e:.1f}" for e in (*best, ours)), *honesty(trials)])
    print(markdown(["zoo", "best probe", "best LabelSpreading", "predict", *HONESTY], lines))


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("study", choices=["loop", "random"])
    parser.add_argument("zoos", nargs="+", type=load_zoo)
    parser.add_argument("--runs", type=int, default=4)
    parser.add_argument("--out", type=Path, default=Path("labelling-study"))
    options = parser.parse_args(arguments)
    if options.study == "loop":
        study_loop(options.zoos, options.runs, options.out)
    else:
        study_random(options.zoos, options.runs)


if __name__ == "__main__":
    main()
