"""Where rows live: each back end serves the seam in `keenmeans.core.seam`."""
