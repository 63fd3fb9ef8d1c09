"""Where the rows of a job live: in memory, or in parts on disk."""
