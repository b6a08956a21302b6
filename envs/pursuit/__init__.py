"""Pursuit and evasion on a grid."""

from .rules import PursuitGame as PursuitGame
