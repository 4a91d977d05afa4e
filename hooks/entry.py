"""What launch.sh starts, under `python -I -S`: `entry.py hook EVENT` or `entry.py cli ARGUMENTS...`."""

import os
import sys

root = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
sys.path.insert(0, root)

try:
    from correction_memory.entry import main
except Exception:  # A damaged bundle must not get in the way of a prompt or a tool.
    if sys.argv[1:2] != ["hook"]:
        raise
else:
    main(root, sys.argv[1:])
