"""The passes that ask a paid model, and the client and budget that they share."""
