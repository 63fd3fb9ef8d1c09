"""Size charts: an ordered cut through body measurements, which have no natural groups."""
