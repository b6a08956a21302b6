"""The lectures' tables and claims, rerun from scratch. One file for each subject."""
