"""The algorithm, written once for every place that rows can live."""
