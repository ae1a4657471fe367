"""From a few labels to many: which rows to label next, and a label for all the others."""

from .audit import DrawnAudit
from .predicting import predict
from .prediction import Prediction
from .suggesting import suggest
from .suggestion import Suggestion

__all__ = ["DrawnAudit", "Prediction", "Suggestion", "predict", "suggest"]
