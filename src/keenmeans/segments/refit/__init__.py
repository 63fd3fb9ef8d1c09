"""Fitting again on later data, with the numbers and names of an earlier model."""
