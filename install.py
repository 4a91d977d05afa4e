"""Install, upgrade or remove correction-memory: `python install.py --help`. On Unix, install.sh runs this."""

import os
import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("correction-memory needs Python 3.9 or newer. Install one from python.org.")

sys.dont_write_bytecode = True  # The clone stays as it was.
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))

from correction_memory.setup.installer import main  # noqa: E402

sys.exit(main())
