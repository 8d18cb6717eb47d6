"""Entity resolution: which names are certainly one thing, and which need a person."""
