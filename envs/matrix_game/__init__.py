"""Games of one simultaneous move."""

from .rules import MatrixGame as MatrixGame
