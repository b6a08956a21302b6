"""Strategies for bandits. Given several states, each treats every state as a bandit of its own."""
