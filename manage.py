#!/usr/bin/env python
"""The same program as `memweb`."""

from memweb.main import main

if __name__ == "__main__":
    raise SystemExit(main())
