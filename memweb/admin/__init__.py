"""The admin site: every table, read-only."""
