"""What a column of each of two tables says about their rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..formats.cells import is_fragile
from ..roles import names as roles
from .keys import Key, spelling

Places = Sequence[int | None]  # For each of their lines, our row.


@dataclass(eq=False)
class Pair:
    ours: Key
    theirs: Key

    def __post_init__(self) -> None:
        ours, theirs = self.ours, self.theirs
        self.is_chosen = ours.is_chosen or theirs.is_chosen
        self.is_named = ours.is_named and theirs.is_named
        self.is_text = ours.is_text and theirs.is_text
        self.is_index = ours.is_index and theirs.is_index
        self.has_one_name = roles.words(ours.name) == roles.words(theirs.name)
        is_varied = ours.is_varied and (theirs.is_varied or (self.has_one_name and self.is_named))
        self.may_be_ids = is_varied and not (ours.is_index or theirs.is_index)

    def __str__(self) -> str:
        return f"{self.ours} and {self.theirs}"

    @property
    def flag(self) -> str:
        """The way to choose it."""
        return f"--id {(self.ours if roles.is_plain_id(self.theirs.name) else self.theirs).name}"

    @cached_property
    def overlap(self) -> float:
        """The share of the smaller set of values that the other has too."""
        ours, theirs = self.ours.rows.keys(), self.theirs.rows.keys()
        return len(ours & theirs) / max(1, min(len(ours), len(theirs)))

    def merit(self) -> tuple[bool, ...]:
        return self.overlap == 1, self.ours.is_unique, self.is_named, self.has_one_name

    @property
    def joins(self) -> bool:
        """The less the names say, the more of the values must agree."""
        if not self.may_be_ids:
            return False
        if [self.is_named, self.has_one_name, self.is_text, self.is_chosen].count(True) > 1:
            return self.overlap > 0
        is_alone = len(self.theirs.table.columns) == 2 and not self.theirs.is_counter
        if self.is_named or (is_alone and self.ours.is_named) or self.is_text:
            return self.overlap > 0.5
        return self.has_one_name and self.ours.is_unique and self.overlap > 0.5

    @property
    def is_about_items(self) -> bool:
        """Whether the two should hold the same ids or texts, however they are spelled."""
        if not self.may_be_ids:
            return False
        if self.is_named or (self.has_one_name and roles.is_text(self.ours.name)):
            return True
        shared = {*self.ours.stems} & {*self.theirs.stems} if self.is_text else ()
        return 2 * len(shared) > min(len(self.ours.rows), len(self.theirs.rows))

    def confirms_position(self) -> bool:
        """Whether each row has one id in two spellings, as r1.jpg and /upload/R1.jpg are."""
        ours, theirs = (list(map(spelling, key.values)) for key in (self.ours, self.theirs))
        spelled = zip(ours, theirs, strict=True)
        return len(ours) == len(theirs) and all(a in b or b in a for a, b in spelled)

    def first_moved(self, places: Places) -> int | None:
        """The first of their lines whose value we have in another row than `places` says."""
        ours, theirs = self.ours.values, self.theirs.values
        odd = [(a, b) for b, a in enumerate(places) if a is not None and ours[a] != theirs[b]]
        if odd and not self.overlap:
            ours, theirs = self.ours.stems, self.theirs.stems
        known = set(ours) - {None}
        return next((b for a, b in odd if ours[a] != theirs[b] and theirs[b] in known), None)

    def contradicts(self, places: Places) -> bool:
        """Whether some line is another item than our row, and no spreadsheet is to blame."""
        is_id = self.has_one_name and self.is_named
        for row, theirs in zip(places, self.theirs.values, strict=True):
            if row is not None and theirs and theirs != (ours := self.ours.values[row] or ""):
                is_another = theirs in self.ours.rows
                # Our 007 may come back as 7, but not as another row's 008.
                is_respelled = is_fragile(ours) and not (is_another and is_fragile(theirs))
                if (is_another or is_id) and not is_respelled:
                    return True
        return not self.overlap and self.first_moved(places) is not None


def pairs_of(ours: list[Key], theirs: list[Key]) -> list[Pair]:
    """A key that both have is paired with no other, but for a numeric `id`, as tools add."""
    pairs = [Pair(a, b) for a in ours for b in theirs]
    taken = {key for p in pairs if p.has_one_name and p.joins for key in (p.ours, p.theirs)}
    taken = {key for key in taken if key.is_text or not roles.is_plain_id(key.name)}
    return [pair for pair in pairs if pair.has_one_name or not taken & {pair.ours, pair.theirs}]
