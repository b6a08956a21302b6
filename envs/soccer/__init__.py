"""Littman's soccer."""

from .rules import SoccerGame as SoccerGame
