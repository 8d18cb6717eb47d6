"""Running the detector over the store: what waits, what was judged, and who does the work."""
