"""What people ask of all pairs: which rows are copies, what error rate, and what rank."""

from .duplicates import duplicates
from .duplicates_result import Duplicates
from .evaluation import Evaluation, evaluate
from .retrieval import retrieval
from .retrieval_result import Retrieval
from .selves import kept_apart, selves
from .verification import verification
from .verification_result import Verification

__all__ = [
    "Duplicates",
    "Evaluation",
    "Retrieval",
    "Verification",
    "duplicates",
    "evaluate",
    "kept_apart",
    "retrieval",
    "selves",
    "verification",
]
