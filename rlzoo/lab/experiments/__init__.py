"""What `run` and `compare` are made of: trials, their folders, workers, tables and curves."""
