"""The racetrack of Barto, Bradtke and Singh (1995)."""
