"""measure.py FILE COMMAND...: runs the command, and writes its seconds and peak kilobytes to FILE."""

import os
import sys
import time

start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
os.write(os.open(sys.argv[1], os.O_WRONLY), f"{time.perf_counter() - start} {usage.ru_maxrss}".encode())
sys.exit(os.waitstatus_to_exitcode(status))
