"""Prediction: learning the values of a fixed policy."""
