"""A solver for each task. It gets the agent, which has the instruction, and the lines of the first observation."""

from . import apps, clicks, forms, pointer
from .registry import SOLVERS

__all__ = ["SOLVERS", "apps", "clicks", "forms", "pointer"]
