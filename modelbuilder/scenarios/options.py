"""How an option is declared, and the options that all scenarios share.

The parser, the API's keywords, the patch of the settings and the manual's tables are all made from these declarations.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

SPLIT_ROLES = {"group": "group", "time": "time_column"}  # For each method of validation that goes by a column.


class Option(NamedTuple):
    """Something that the user can set. With the name `max_trials` it is `--max-trials` on the command line."""

    name: str
    metavar: str  # What stands for its value in the help. Empty for a switch, or to show the choices.
    help: str
    type: Any = str  # One of str, int, float, and bool for a switch.
    choices: Sequence[str] = ()
    repeats: bool = False  # Its value is a list.
    place: str = ""  # Its path in `Settings`, if not "options.NAME". A path "sources.NAME" takes a file.
    column_choice: Mapping[str, object] = {}  # What it sets for each column that it names.
    # The remaining fields are for a scenario's own options. `Settings` has the limits and defaults of the others.
    title: str = ""  # Its name in the window.
    required: bool = False
    default: Any = None
    minimum: float | None = None
    maximum: float | None = None
    words: Mapping[Any, str] = {}  # What the window shows for a choice, or for None.
    advanced: bool = False  # A page with a sketch keeps it behind "More options".

    @property
    def path(self) -> str:
        return self.place or f"options.{self.name}"

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def takes_pairs(self) -> bool:
        """Whether it gives a value to each column that it names, as `--kind zip=category` does."""
        return self.place.startswith("columns.*.")


def _kept_in(section: str, *options: Option) -> list[Option]:
    return [option._replace(place=f"{section}.{option.place or option.name}") for option in options]


def _for_columns(name: str, help: str, **choice: object) -> Option:
    return Option(name, "COLUMN", help, repeats=True, place="columns", column_choice=choice or {name: True})


def _direction(name: str, help: str) -> Option:
    return _for_columns(name, help, direction=name, direction_about=None)


def _column_values(name: str, metavar: str, help: str) -> Option:
    return Option(name, f"COLUMN={metavar}", help, repeats=True, place=f"columns.*.{name.removeprefix('column_')}")


DIALECT = _kept_in(
    "source",
    Option("encoding", "NAME", "for example utf-8, cp1252 or shift_jis"),
    Option("delimiter", "CHARACTER", 'for example ";" or tab'),
    Option("quote", "MARK", "what encloses a cell; empty if nothing does", choices=('"', "'", "")),
    Option("decimal", "MARK", '"." or ","', choices=(".", ",")),
    Option("date_order", "", "the order of day, month and year", choices=("dmy", "mdy", "ymd")),
    Option("header_row", "N", "the row of column names; 0 if there is none", int),
    Option("header_rows", "N", "how many rows the header has, with any wording, types or units", int),
)
READING = DIALECT + _kept_in(
    "source",
    Option("last_row", "N", "the last row of the table", int),
    Option("table_columns", "A:D", "the table's first and last column, as a spreadsheet letters them"),
    Option("row_names", "", "under a header that is one name short, the first column is the one without", bool),
    Option("keep_totals", "", "rows that look like totals or footnotes are data", bool),
    Option("sheet", "NAME", "the sheet of a workbook, or the table in a zip or HTML file"),
    Option("table", "NAME", "the table of a database"),
    Option("query", "SQL", "a SELECT, in place of a table"),
)
COLUMN_READING = [
    _column_values("kind", "KIND", "number, category, text, date or id"),
    _column_values("column_decimal", "MARK", "--decimal for one column"),
    _column_values("column_date_order", "ORDER", "--date-order for one column"),
    _for_columns("keep_apart", 'do not merge "Yes" with "yes "', merge_values=False),
    _for_columns("merge_spellings", 'merge "AA" with "aa", even though their labels differ', merge_values=True),
    _for_columns("as_written", "do not mend cells that look like slips or codes, such as 12 among percents or -999"),
    _for_columns("keep_missing_words", 'take "N/A" and the like as categories'),
]
INPUTS = [
    Option("scenario", "NAME", "one of {scenarios} (default: suggested)", place="scenario"),
    _for_columns("text", "read it as free text", kind="text", role="input"),
    _for_columns("ignore", "leave it out", role="ignore"),
    _for_columns("keep", "use it, though it is an id, a constant or gives the label away", role="input"),
    _for_columns("keep_tags", "use the words in it that give the label away"),
    _for_columns("drop_tags", "leave such words out, even if they may be honest", keep_tags=False),
    _direction("increasing", "more of it never lowers the prediction, or the probability"),
    _direction("decreasing", "more of it never raises the prediction, or the probability"),
    _for_columns("either_way", "remove its --increasing or --decreasing", direction=None),
    *_kept_in("training", Option("balance_classes", "", "let small classes count as much as large", bool)),
]
CLEANING = [
    _for_columns("drop_outliers", "those with a wild value in it"),
    _for_columns("drop_blanks", "those with no value in it"),
    *_kept_in(
        "cleaning",
        Option("drop_conflicts", "", "those with the same inputs and different labels", bool),
        Option("drop_rare_classes", "", "those of classes that are too rare to learn", bool),
        Option("drop_overlong_rows", "", "those whose cells have slipped sideways (the default)", bool),
        Option("drop_duplicates", "", "all but one of each set of equal rows", bool),
    ),
]
PREPARING = [
    option._replace(repeats=True, place="steps")
    for option in (
        Option("compute", "NAME=FORMULA", "a calculated column, made again whenever rows are scored"),
        Option("filter", "FORMULA", "train only on the rows where it holds; scoring drops no row"),
        Option("join", "DATA", "a related table: a file, a sheet's or table's name, or FILE#SHEET"),
        Option("join_on", "COLUMN[=ITS_COLUMN]", "its key, or A+B for two columns (default: suggested)"),
        Option("join_before", "ITS_DATE=COLUMN", "use only its earlier rows, or all with none (default: suggested)"),
        Option(
            "join_rows", "", "its rows for a key: one brings columns, many summaries", choices=("auto", "one", "many")
        ),
        Option("append", "DATA", "more rows, matched by column name; with a project, the reading options are for it"),
        Option("append_column", "COLUMN=ITS_NAME", "what the appended file calls a column, if the names are unlike"),
        Option("replace_by", "COLUMN", "the appended rows take the place of earlier rows with the same values here"),
        Option("rename_class", "OLD=NEW", "rename a class of the label; classes with one name are merged"),
        Option("remove_step", "STEP", "its number as show lists it, the name of a calculated column, or all"),
    )
]
TRAINING = _kept_in(
    "training",
    Option("time", "SECONDS", "from the command's start to the saved model", float, place="seconds"),
    Option("trainers", "NAMES", "some of {trainers}; each gets at least one trial"),
    Option("simple", "", "only models that fit on a page, which can be explained in full and run in Excel", bool),
    Option("metric", "NAME", "one of {metrics}, as fits the label"),
    Option("seed", "N", "default: 0", int),
    Option("max_trials", "N", "follow a fixed plan, which gives the same model every time", int),
    Option("cores", "N", "default: all", int),
    Option("memory_limit", "MB", "default: what is free", int, place="memory_limit_mb"),
    Option("encoder", "NAME", "a pretrained text model: its name on the Hugging Face hub, or a folder"),
    Option("offline", "", "download nothing", bool),
)
_METHODS = "auto (the default), cross-validation, holdout, or time (by row order)"
VALIDATION = [
    Option("validation", "METHOD", _METHODS, place="validation.method"),
    Option("folds", "N", "default: 5", int, place="validation.folds"),
    Option("holdout_share", "SHARE", "default: 0.2", float, place="validation.holdout_share"),
    Option("test", "FILE", "also score on this file, which the search never sees", place="sources.test"),
    Option("test_share", "SHARE", "or on such a share of the rows", float, place="validation.test_share"),
]
CLUSTER = Option("cluster", "ADDRESS", "a Dask scheduler, whose workers get the data and run the trials; never saved")
COPY_TO = Option("copy_to", "FOLDER", "also copy the pictures into this folder, sorted or with their boxes drawn on")
SHARED = {each.name: each for each in READING + COLUMN_READING + PREPARING + INPUTS + CLEANING + TRAINING + VALIDATION}
