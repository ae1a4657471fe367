"""What `signal` and `signal_chain` return."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from .._views.blocks import Block, Cell, Chart, Name, Table, Verdict, Words
from .._views.drawing import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    ORANGE,
    SKY,
    Axes,
    inches_for,
    legend_below,
    name_lines,
)
from .._views.result import Result
from .._views.words import counted, fixed, labeled_in_classes, percent

# The labels count as used up once less than this share of their entropy is unexplained.
_USED_UP_SHARE = 0.05
_A_BIT = "One bit halves the doubt about a row's label."


def _little_left(unexplained: float, label_entropy: float) -> bool:
    return unexplained <= _USED_UP_SHARE * label_entropy


@dataclass(frozen=True)
class AccuracyGain:
    """The held-out accuracy, from 0 to 1, of the predictors behind a signal."""

    given: float  # with the given features, or by the commonest class if there are none
    joint: float  # with the new features too
    interval: tuple[float, float]  # of `points`

    @property
    def points(self) -> float:
        """What the new features add, in percentage points."""
        return 100 * (self.joint - self.given)

    def _words(self) -> str:
        points, low, high = (fixed(value, 1) for value in (self.points, *self.interval))
        change = f"{percent(self.given, 1)} to {percent(self.joint, 1)}"
        return f"Accuracy goes from {change}: {points} points ({low} to {high})."


@dataclass(frozen=True, eq=False, repr=False)
class Signal(Result):
    """What a new block of features says about the labels beyond the given ones.

    Entropies are in bits a row, and ``bits = headroom - remaining``.

    Attributes
    ----------
    bits : float
        The estimate of I(Y; new | given).
    interval : tuple of float
        Its sampling interval, at the level `confidence`.
    confidence : float
    label_entropy : float
        H(Y): all that the labels can teach.
    headroom : float
        H(Y | given): what the given features leave to learn.
    remaining : float
        H(Y | given, new): what is left after the new features too.
    method : str
        The estimator that was asked for.
    given_model, joint_model : str
        The predictors behind `headroom` and `remaining`, in words.
    n, n_labeled_used, n_classes : int
        All rows, the labelled rows that were used, and the classes among them.
    n_copies : int
        Labelled rows that were left out as copies or near-copies of another.
    accuracy : AccuracyGain or None
        `given`, `joint`, their difference in `points`, and its `interval`. None for the methods
        that train no classifier: all but "auto" and "probe".
    n_scored : int or None
        The rows whose losses were averaged: a sample, if rows × classes is over 4 million.
    """

    bits: float
    interval: tuple[float, float]
    confidence: float
    label_entropy: float
    headroom: float
    remaining: float
    method: str
    given_model: str
    joint_model: str
    n: int
    n_labeled_used: int = field(metadata={"was": "n_labeled"})
    n_classes: int
    n_copies: int = 0
    accuracy: AccuracyGain | None = None
    n_scored: int | None = None

    _derived = ("used_up",)

    @property
    def used_up(self) -> bool:
        """Whether the given features already explain 95% of the labels' entropy."""
        return _little_left(self.headroom, self.label_entropy)

    @property
    def verdict(self) -> str:
        """The result in plain words."""
        return self._in_bits() + (f" {self.accuracy._words()}" if self.accuracy else "")

    def _in_bits(self) -> str:
        low, high = self.interval
        if self.used_up:
            added = f"These add {self.bits:.3f}. " if low > 0 else ""
            return (
                f"The labels are used up: the given features leave {max(self.headroom, 0):.3f} of "
                f"their {self.label_entropy:.3f} bits, so new features have little to learn from "
                f"them. {added}They may still be useful for another task."
            )
        if low > 0:
            return (
                f"The new features add {self.bits:.3f} bits, {self.bits / self.headroom:.0%} "
                f"of the {self.headroom:.3f} that were left to learn."
            )
        return (
            f"No clear signal: {self.headroom:.3f} bits were left to learn, and with "
            f"{self.n_labeled_used:,} labels the new features show at most {max(high, 0):.3f}."
        )

    def _view(self) -> Iterator[Block]:
        yield Verdict("Signal", self.verdict, self._facts())
        reading = (
            "Each bar starts where the one above ends, and together they make up the label's "
            f"entropy. The whisker is the {percent(self.confidence)} interval of what is added."
        )
        yield Chart("What do the new features add?", reading, self._draw, inches_for(4))
        lines = [
            ("entropy of the labels", self.label_entropy, "all there is to learn"),
            ("left by the given features", self.headroom, self.given_model),
            ("signal of the new features", self.bits, self._interval_text()),
            ("left by both", self.remaining, self.joint_model),
        ]
        yield Table(
            "In bits a row",
            _A_BIT,
            ["", "Bits", ""],
            lines,
            lambda line: [Words(line[0]), fixed(line[1], 3), Words(line[2])],
        )

    def _facts(self) -> list[str]:
        facts = [counted(self.n, "row"), labeled_in_classes(self.n_labeled_used, self.n_classes)]
        copies = [f"{self.n_copies:,} left out as copies"] if self.n_copies else []
        if self.n_scored and self.n_scored < self.n_labeled_used:
            facts.append(f"a random {self.n_scored:,} of them scored")
        return [*facts, *copies, f"method {self.method}"]

    def _interval_text(self) -> str:
        return " to ".join(fixed(end, 3) for end in self.interval)

    def _draw(self, axes: Axes) -> None:
        given = self.label_entropy - self.headroom
        lines = name_lines(axes, ["given features", "new features", "left to learn"])
        starts, lengths = [0, given, given + self.bits], [given, self.bits, self.remaining]
        axes.barh(lines, lengths, 0.6, starts, color=[SKY, BLUE, FAINT])
        _finish_bars(axes, {1: self})

    def __float__(self) -> float:
        return self.bits

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"Signal(bits={self.bits:.3f}, interval=({low:.3f}, {high:.3f}), "
            f"headroom={self.headroom:.3f}, label_entropy={self.label_entropy:.3f}, "
            f"method={self.method!r})"
        )


@dataclass(frozen=True, eq=False, repr=False)
class SignalChain(Result):
    """The signal of each encoder, given those before it.

    Attributes
    ----------
    steps : dict of str to Signal
        In chain order. Each step's `headroom` is the `remaining` of the step before it.
    alone : dict of str to float
        The bits of each encoder when it comes first.
    best : tuple of str
        The start of the chain, up to its last step with a clear signal: one whose interval lies
        above 0. After a greedy search it is the combination to use.
    greedy : bool
        Whether the order was searched for, or given.
    """

    steps: dict[str, Signal]
    alone: dict[str, float]
    best: tuple[str, ...]
    greedy: bool

    _derived = ("bits", "label_entropy")

    @property
    def bits(self) -> float:
        """The signal of all encoders together: the sum over the steps."""
        return sum(step.bits for step in self.steps.values())

    @property
    def label_entropy(self) -> float:
        """H(Y), which caps `bits`."""
        return next(iter(self.steps.values())).label_entropy

    @property
    def verdict(self) -> str:
        """The result in plain words."""
        first = next(iter(self.steps.values()))
        if not self.best:
            return first.verdict if first.used_up else "No encoder shows a clear signal."
        left = self.steps[self.best[-1]].remaining
        share = f"{first.headroom - left:.3f} of the {first.headroom:.3f} bits"
        names = " + ".join(self.best)
        if self.greedy:
            words = f"Use {names}, for {share} that there were to learn."
        else:
            idle = [name for name in self.best if self.steps[name].interval[0] <= 0]
            words = f"In this order, {names} reaches {share} that there were to learn."
            words += f" There is no clear signal from {', '.join(idle)}." if idle else ""
        if first.accuracy and (last := self.steps[self.best[-1]].accuracy):
            start, end = percent(first.accuracy.given, 1), percent(last.joint, 1)
            words += f" Accuracy goes from {start} to {end}."
        if _little_left(left, self.label_entropy):
            return (
                f"{words} The labels are then used up: "
                "a further encoder has little to learn from them."
            )
        if len(self.best) < len(self.steps):
            return f"{words} No further encoder adds a clear signal."
        return words

    def _view(self) -> Iterator[Block]:
        first, order = next(iter(self.steps.values())), "greedy" if self.greedy else "given"
        encoders = f"{counted(len(self.steps), 'encoder')} in {order} order"
        yield Verdict("Signal", self.verdict, [encoders, *first._facts()])
        reading = (
            "A bar is what an encoder adds to those above it, with its interval; a diamond is how "
            "far it gets alone. A far diamond and no bar: it knows what the others already do."
        )
        names = list(self.steps)
        yield Chart("What does each encoder add?", reading, self._draw, inches_for(len(names) + 1))

        def cells(name: str) -> list[Cell]:
            step = self.steps[name]
            bits = [fixed(value, 3) for value in (step.bits, self.alone[name], step.remaining)]
            accuracy = [percent(step.accuracy.joint, 1)] if step.accuracy else []
            return [Name(name), bits[0], step._interval_text(), *bits[1:], *accuracy]

        reading = f"{_A_BIT} There were {fixed(first.headroom, 3)} to learn."
        headings = ["Encoder", "Adds", f"{percent(first.confidence)} interval", "Alone", "Left"]
        headings += ["Accuracy"] * bool(first.accuracy)
        yield Table("In bits a row", reading, headings, names, cells, range(len(names)), self.best)

    def _draw(self, axes: Axes) -> None:
        lines, steps = name_lines(axes, self.steps), list(self.steps.values())
        starts = [step.label_entropy - step.headroom for step in steps]
        colors = [BLUE if name in self.best else MUTED for name in self.steps]
        axes.barh(lines, [step.bits for step in steps], 0.6, starts, color=colors, label="adds")
        alone = [starts[0] + self.alone[name] for name in self.steps]
        axes.plot(alone, lines, "D", color=ORANGE, markerfacecolor="white", label="alone", zorder=3)
        _finish_bars(axes, dict(enumerate(steps)))

    def __repr__(self) -> str:
        steps = ", ".join(f"{name!r}: {step.bits:.3f}" for name, step in self.steps.items())
        return f"SignalChain(bits={self.bits:.3f}, steps={{{steps}}}, best={self.best!r})"


def _finish_bars(axes: Axes, signals: dict[int, Signal]) -> None:
    """Draw the interval of the signal on each line, and the axis of bits."""
    for line, signal in signals.items():
        ends = [signal.label_entropy - signal.headroom + end for end in signal.interval]
        axes.plot(ends, [line, line], "|-", color=INK, linewidth=1.2, markersize=6)
    axes.axvline(signal.label_entropy, color=MUTED, linewidth=1.2, ls="--", label="all there is")
    axes.set_xlim(min(0, axes.dataLim.x0), 1.04 * max(signal.label_entropy, axes.dataLim.x1) or 1)
    axes.set_xlabel("bits known about the label")
    legend_below(axes)
