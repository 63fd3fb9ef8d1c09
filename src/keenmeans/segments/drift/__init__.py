"""Whether new rows still resemble those that a model was fitted to."""
