"""From a table to named segments, and from a saved model to the segment of a new row."""
