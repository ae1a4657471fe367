"""Each study prints its tables."""

import json
from collections import defaultdict
from functools import partial

import numpy as np
from sklearn.semi_supervised import LabelSpreading

import pairlens as pl

from ..papers.tables import markdown
from .rivals import RIVALS, reduced, rivals_errors
from .tasks import ROUNDS, error, label_in_rounds, pools


def suggested(encoders, known, batch):
    return pl.suggest(encoders, known, batch, unlabeled=-1).rows


def judged(encoders, known, truth):
    """How `predict` does with these labels, and whether what it says of itself is true."""
    if len(np.unique(known[known >= 0])) < 2:
        return {"error": error(known.max(), known, truth)}
    found = pl.predict(encoders, known, unlabeled=-1)
    trial = {"error": error(found.labels, known, truth)}
    if found.interval is None:
        return trial
    (low, high), accuracy = found.interval, (found.labels == truth)[known < 0].mean()
    return trial | {
        "bias": 100 * (found.accuracy - accuracy),
        "width": 100 * (high - low),
        "held": float(low <= accuracy <= high),
    }


def ranked(encoders, known, truth):
    """Whether `rank` is right about its leader's `Probe`, and `profile` states no accuracy."""
    if len(np.unique(known)) < 3:
        return {}
    found, hidden = pl.rank(encoders, known, unlabeled=-1), (known < 0) & np.isin(truth, known)
    matrix, (low, high) = encoders[found.best], found.intervals[found.best]
    accuracy = pl.Probe(unlabeled=-1).fit(matrix, known).score(matrix[hidden], truth[hidden])
    return {
        "rank bias": 100 * (found.scores[found.best] - accuracy),
        "rank held": float(low <= accuracy <= high),
        "rank reached": float(low <= accuracy),
        "profile silent": float(pl.profile(matrix, known, unlabeled=-1).accuracy is None),
    }


def our_trials(zoo, runs):
    trials = []
    for rows, truth, batch in pools(zoo, runs):
        encoders = {name: matrix[rows] for name, matrix in zoo.encoders.items()}
        for known in label_in_rounds(partial(suggested, encoders), truth, batch):
            trials.append(judged(encoders, known, truth) | ranked(encoders, known, truth))
    return trials


HONESTY = ["accuracy stated", "stated less true", "interval held", "its width"]
OF_RANK = ["rank: stated less true", "interval held", "its low end reached", "profile states none"]


def honesty(trials):
    """The cells under HONESTY, and under OF_RANK if the trials were ranked."""

    def mean(key, form):
        values = [trial[key] for trial in trials if key in trial]
        return format(np.mean(values), form) if values else "–"

    cells = [f"{sum('held' in trial for trial in trials)} of {len(trials)}"]
    cells += [mean("bias", "+.1f"), mean("held", ".0%"), mean("width", ".0f")]
    if any("rank held" in trial for trial in trials):
        cells.append(mean("rank bias", "+.1f"))
        cells += [mean(key, ".0%") for key in ("rank held", "rank reached", "profile silent")]
    return cells


def kept(path, compute):
    if not path.exists():
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def study_loop(zoos, runs, out):
    out.mkdir(parents=True, exist_ok=True)
    curves, lines, ratios, all_trials = {}, [], [], {}
    for zoo in zoos:
        rivals = kept(out / f"{zoo.name}-{runs}-rivals.json", partial(rivals_errors, zoo, runs))
        trials = kept(out / f"{zoo.name}-{runs}-pairlens.json", partial(our_trials, zoo, runs))
        ours = np.reshape([trial["error"] for trial in trials], (runs, -1)).mean(axis=0)
        curves[zoo.name] = next(pools(zoo, 1))[2] * np.array(ROUNDS), {**rivals, "pairlens": ours}
        means = [np.mean(errors) for errors in (*rivals.values(), ours)]
        ratios.append(means[-1] / min(means[:-1]) if min(means[:-1]) else np.nan)
        lines.append([zoo.name, *(f"{m:.1f}" for m in means), f"{ratios[-1]:.2f}"])
        all_trials[zoo.name] = trials
    print(markdown(["zoo", *RIVALS, "pairlens", "ratio"], lines))
    print(f"\nMean ratio to the best rival: {np.nanmean(ratios):.2f}\n")
    all_trials["all"] = [trial for trials in all_trials.values() for trial in trials]
    lines = [[name, *honesty(trials)] for name, trials in all_trials.items()]
    print(markdown(["zoo", *HONESTY, *OF_RANK], lines))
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
    lines, errors, all_trials = [], [], []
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
        errors.append([*best, np.mean([trial["error"] for trial in trials])])
        lines.append([zoo.name, *(f"{e:.1f}" for e in errors[-1]), *honesty(trials)])
        all_trials += trials
    lines.append(["all", *(f"{e:.1f}" for e in np.mean(errors, axis=0)), *honesty(all_trials)])
    print(markdown(["zoo", "best probe", "best LabelSpreading", "predict", *HONESTY], lines))


def study_unseen(zoos, runs):
    """`fits_no_class`, with ten labels for every class but one. It needs three classes."""
    lines = []
    for zoo in zoos:
        random, marked = np.random.default_rng(2), []
        for rows, truth, _ in pools(zoo, runs) if len(np.unique(zoo.labels)) > 2 else ():
            known, unseen = np.full(len(rows), -1), random.choice(np.unique(truth))
            for code in np.setdiff1d(truth, unseen):
                known[np.flatnonzero(truth == code)[:10]] = code
            encoders = {name: matrix[rows] for name, matrix in zoo.encoders.items()}
            misfits = pl.predict(encoders, known, unlabeled=-1).fits_no_class
            parts = truth == unseen, (truth != unseen) & (known < 0)
            marked.append([misfits[part].mean() for part in parts])
        if marked:
            lines.append([zoo.name, *(f"{share:.1%}" for share in np.mean(marked, axis=0))])
    print(markdown(["zoo", "marked, of the class with no label", "of the others"], lines))
