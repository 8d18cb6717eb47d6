"""Runs: starting one, capping and applying what its passes propose, and reporting on it."""
