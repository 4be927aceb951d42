"""LightGBM is imported without its optional libraries, and the rest of the process must not notice."""

import subprocess
import sys

# Another thread imports pandas at the very moment when LightGBM is being imported.
MEANWHILE = """
import sys, threading

def meanwhile(event, details):
    if event == "import" and details[0] == "lightgbm.compat":
        thread = threading.Thread(target=__import__, args=["pandas"])
        thread.start(), thread.join()

sys.addaudithook(meanwhile)
import modelbuilder.trainers.boosting.library
assert "pandas" in sys.modules
"""
LATER = """
import sys
import modelbuilder.trainers.boosting.library
assert not {"sklearn", "pandas", "dask", "matplotlib", "pyarrow"} & set(sys.modules)
import pandas, sklearn
"""


def test_the_optional_libraries_are_left_out_and_can_be_imported_later():
    subprocess.run([sys.executable, "-c", LATER], check=True, timeout=120)


def test_another_thread_can_import_them_meanwhile():
    subprocess.run([sys.executable, "-c", MEANWHILE], check=True, timeout=120)
