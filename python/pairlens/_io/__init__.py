"""From files to matrices and labels, by the rules of docs/files.md.

`formats` give named columns, `roles` say what each is for, and `join` pairs the rows of two tables.
`files` and `folders` say which tables there are, and `dataset` takes them through the three steps.
"""

from .cleaning import cleaner
from .dataset import Dataset, read, read_about, read_dataset, read_texts
from .errors import blaming, listing
from .files import Options
from .folders import MANIFEST, role_of
from .formats import SUFFIXES
from .qrels import read_qrels

__all__ = [
    "MANIFEST",
    "SUFFIXES",
    "Dataset",
    "Options",
    "blaming",
    "cleaner",
    "listing",
    "read",
    "read_about",
    "read_dataset",
    "read_qrels",
    "read_texts",
    "role_of",
]
