"""How one memweb process starts another."""

import sys

# Without -P, Python would import from the current folder, which may be anyone's project.
MEMWEB = (sys.executable, "-P", "-m", "memweb")
