"""Results in forms that leave Python, such as pages that open offline."""
