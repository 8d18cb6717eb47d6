"""Finding contradictions and restatements with rules and a local model."""
