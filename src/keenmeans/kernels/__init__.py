"""Compiled loops: arrays in, arrays out, no policy."""
