"""Every module here and in subfolders is imported at start-up, unless its name begins with _."""
