"""Grid worlds: one engine for the 4×3 world, the 4×4 grid and mazes."""
