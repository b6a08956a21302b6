from .features import StateFeatures as StateFeatures
