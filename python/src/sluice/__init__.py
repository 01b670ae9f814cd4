"""Sluice from Python: a scikit-learn classifier that knows which rows it can handle alone, and Sluice's other jobs on frames.

The work is done by the `sluice` binary, which this package installs.
"""

from importlib.metadata import version

from . import entities
from ._classifier import Classifier, load
from ._errors import InputError, SluiceError
from ._functions import aggregate, anonymize, audit, discover, encode, evaluate, gates, impact, run
from ._result import Result, result_of

__version__ = version("sluice")
__all__ = [
    "Classifier",
    "InputError",
    "Result",
    "SluiceError",
    "aggregate",
    "anonymize",
    "audit",
    "discover",
    "encode",
    "entities",
    "evaluate",
    "gates",
    "impact",
    "load",
    "result_of",
    "run",
]
