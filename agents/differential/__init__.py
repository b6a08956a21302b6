"""Learners for two-player games with continuous states and actions."""
