"""The judgement: detectors, runs and the inbox."""
