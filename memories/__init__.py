"""The store: memories, their windows, search and the journal."""
