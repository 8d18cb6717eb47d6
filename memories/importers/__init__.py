"""Readers for the formats that `memweb import` takes. They turn files into records and touch no store."""
