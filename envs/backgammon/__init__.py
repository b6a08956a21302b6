"""Cubeless backgammon: its rules, the 198 network inputs, and two ways to play it."""

from .match import afterstates
from .moves import legal_positions

__all__ = ["afterstates", "legal_positions"]
