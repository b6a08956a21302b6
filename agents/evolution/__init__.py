"""Neural controllers that are bred rather than trained."""
