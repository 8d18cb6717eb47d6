"""How the layers above hear of changes. Receivers run inside the transaction that made the change."""

from django.dispatch import Signal

# memories: the new Memory instances.
memories_created = Signal()

# sender: a journalled model; ids: its changed rows.
rows_changed = Signal()

# steps: the ids of the journal steps that were taken back.
steps_undone = Signal()

# `reindex` has begun: whatever else is derived from the store can be dropped.
rebuilding = Signal()
