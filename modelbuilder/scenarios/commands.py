"""How a scenario declares a command of its own, for a model that answers with other rows than it is given."""

from typing import NamedTuple

from modelbuilder.scenarios.options import Option


class Command(NamedTuple):
    """`modelbuilder NAME PROJECT --out FILE`, which writes one table. `Task.answerer` carries it out."""

    name: str
    summary: str
    tables: tuple[Option, ...]  # The tables that it may be given. A required one is named without its flag.
    options: tuple[Option, ...]
    in_exports: str  # For an export's README: what its data is.
    export_options: tuple[Option, ...] = ()  # What an export takes, besides the scenario's `predict_options`.
    # The model is mainly used by `predict`. An export then has a script of its own for this, from NAME.py.j2.
    beside_predict: bool = False
