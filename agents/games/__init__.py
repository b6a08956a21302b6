"""Solving and learning zero-sum games."""
