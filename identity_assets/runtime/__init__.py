"""Keeping declared tables equal to a rebuild, at incremental cost. Nothing here names a table."""
