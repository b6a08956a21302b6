"""The n-armed bandit."""
