"""Planar pursuit: simple pursuit and the homicidal chauffeur."""
