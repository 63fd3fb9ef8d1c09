"""Choosing k, and saying how real the segments are, on a sample of fixed size."""
