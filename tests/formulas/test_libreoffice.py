"""Results equal those of a real spreadsheet."""

import re
import shutil

import pytest

from modelbuilder.runtime.formulas.formula import FUNCTIONS
from tests.formulas.libreoffice import differences, random_formulas

COUNT, SEED = 300, 16


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice Calc is not installed")
def test_random_formulas_give_what_libreoffice_gives(tmp_path):
    assert differences(COUNT, SEED, tmp_path) == []


def test_the_random_formulas_use_nearly_every_function():
    used = set(re.findall(r"([\w.]+)\(", " ".join(random_formulas(COUNT, SEED))))
    # Debian's LibreOffice lacks the first two, and takes only a range for the third.
    assert set(FUNCTIONS) - used == {"TEXTBEFORE", "TEXTAFTER", "COUNTBLANK", "TRUE", "FALSE"}
