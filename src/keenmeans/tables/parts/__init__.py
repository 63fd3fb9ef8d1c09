"""A large file, or a folder of files, as parts that are read one at a time."""
