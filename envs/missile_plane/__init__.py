"""The linear-quadratic game between a missile and a plane."""
