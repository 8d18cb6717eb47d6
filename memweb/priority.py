"""Pages and searches come first when the cores are busy."""

import os

NICENESS = 15


def give_way() -> None:
    """Lower the priority of this thread and of those that it starts."""
    os.setpriority(os.PRIO_PROCESS, 0, max(NICENESS, os.getpriority(os.PRIO_PROCESS, 0)))
