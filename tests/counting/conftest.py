import os

import pytest

import pairlens as pl
from cuda_cards import card, emulated  # noqa: F401
from each_kernel import kernel  # noqa: F401


@pytest.fixture(autouse=True)
def device(request, monkeypatch):
    """With PAIRLENS_TEST_DEVICE=cuda, each call of pl.count_pairs here goes to the card."""
    if os.environ.get("PAIRLENS_TEST_DEVICE") == "cuda":
        request.getfixturevalue("card")

        def count_pairs(*arguments, count=pl.count_pairs, **options):
            default = {} if "backend" in options else {"device": "cuda"}
            return count(*arguments, **default | options)

        monkeypatch.setattr(pl, "count_pairs", count_pairs)
