"""Where the bundle's executable starts."""

import os
import sys

from modelbuilder.__main__ import main

if sys.platform == "linux":
    # The bundle's libraries are ours alone: a browser or a file manager that we open must load the system's.
    os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG", "")
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # So our own children set the path again for themselves.
main()
