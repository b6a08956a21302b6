"""Planners: functions from a model to a `Solution`."""
