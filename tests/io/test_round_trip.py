"""One dataset, saved in any way, gives its own rows and labels, or an error; never other ones."""

import warnings

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import pairlens as pl

WRITERS = {
    "csv": lambda frame, path, index: frame.to_csv(path, index=index),
    "excel.csv": lambda frame, path, index: frame.to_csv(
        path, index=index, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "tsv.gz": lambda frame, path, index: frame.to_csv(path, index=index, sep="\t"),
    "parquet": lambda frame, path, index: frame.to_parquet(path, index=None if index else False),
    "feather": lambda frame, path, _: frame.reset_index(drop=True).to_feather(path),
    "jsonl": lambda frame, path, _: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path, _: frame.to_json(path, orient="records"),
    "npz": lambda frame, path, _: np.savez(path, **{n: np.array(list(frame[n])) for n in frame}),
}
KEEPS_INDEX = ("csv", "excel.csv", "tsv.gz", "parquet")
KEYS = {
    "id": lambda row: row,
    "doc_id": lambda row: 10**15 + 7 * row,
    "custom_id": lambda row: f"request-{row + 1}",
    "path": lambda row: f"photos/{row:x}z.jpg",
    "text": lambda row: f'Item {row}, in "words"; or not',
}
CLASSES = [[0, 1, 2], ["cat", "big dog", "crème, brûlée"], ["007", "7", "C#"]]


@st.composite
def datasets(draw):
    n, width = draw(st.integers(6, 14)), draw(st.integers(2, 5))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    X = np.c_[np.arange(n) + 0.5, rng.integers(-99, 99, (n, width - 1)) / 2 + 0.25]
    return X, draw(
        st.lists(st.sampled_from(draw(st.sampled_from(CLASSES))), min_size=n, max_size=n)
    )


@settings(max_examples=150)
@given(datasets(), st.data())
def test_any_saving_gives_the_same_rows_and_labels_or_an_error(tmp_path_factory, dataset, data):
    (X, y), draw, folder = dataset, data.draw, tmp_path_factory.mktemp("any")
    rows, key = list(range(len(X))), draw(st.sampled_from([None, *KEYS]))
    ours, theirs = (draw(st.sampled_from(list(WRITERS))) for _ in range(2))
    has_keys = [key is not None and draw(st.booleans()) for _ in range(2)]
    cuts = sorted(draw(st.sets(st.sampled_from(rows[1:]), max_size=3)))
    has_index = not cuts and {ours, theirs} <= set(KEEPS_INDEX) and draw(st.booleans())
    # A file is shuffled only where the files hold some sign of it.
    is_numbered = key in ("id", "custom_id")
    orders = [
        draw(st.permutations(rows)) if has_index or all(has_keys) or (own and is_numbered) else rows
        for own in has_keys
    ]
    if all(has_keys) and draw(st.booleans()):
        orders[1] = orders[1][: draw(st.sampled_from(rows[1:]))]

    is_wide = ours != "npz" and draw(st.booleans())
    vectors = pd.DataFrame(X).add_prefix("e") if is_wide else pd.DataFrame({"v": X.tolist()})
    frames = [vectors, pd.DataFrame({"label": y})]
    for side, frame in enumerate(frames):
        if has_keys[side]:
            frame.insert(0, key, list(map(KEYS[key], rows)))
        frames[side] = frame.iloc[orders[side]]
    (folder / "x").mkdir()
    name = draw(st.sampled_from(["part-{}", "chunk{}"])) if cuts else "rows"
    for number, (start, end) in enumerate(zip([0, *cuts], [*cuts, None], strict=True), 8):
        WRITERS[ours](
            frames[0][start:end], folder / "x" / f"{name.format(number)}.{ours}", has_index
        )
    WRITERS[theirs](frames[1], folder / f"y.{theirs}", has_index)

    given = draw(st.sampled_from([folder / "x", sorted((folder / "x").iterdir())]))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = pl.read(given, folder / f"y.{theirs}")
    except ValueError:
        is_plain = all(has_keys) or orders == [rows, rows]
        is_partial = len(orders[1]) < len(rows)  # Its length may be that of each shard.
        assert not is_plain or (is_partial and cuts)
        return
    assert found.matrix.tolist() == X[orders[0]].tolist()
    expected = [str(y[row]) if row in orders[1] else "None" for row in orders[0]]
    assert list(map(str, found.labels)) == expected
