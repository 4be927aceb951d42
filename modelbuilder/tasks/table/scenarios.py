"""Declares the scenarios in which each row of a table gets one answer."""

from dataclasses import replace

from modelbuilder.scenarios import GROUP, Role, Scenario
from modelbuilder.scenarios.exports import EXCEL, ONNX, PYTHON, SERVICE, SQL
from modelbuilder.scenarios.options import Option
from modelbuilder.scenarios.use_tabs import MAKE_LIST, SCORE_FILE, TRY_IT
from modelbuilder.targets.classes import declaration as classes
from modelbuilder.targets.number import declaration as number
from modelbuilder.tasks.table.views import DEPENDENCE, IMPORTANCE, WHOLE_MODEL, WORDS

_LABEL = Role("label", "Column to predict", "the column to predict", required=True)
_OTHER_ROLES = (
    Role("weight", "Row weights", "how much each row counts", kind="number"),
    GROUP,
    Role("time_column", "Split by", "validate on rows that are later than those trained on"),
)
_TRAINERS = ("sdca", "boosting", "network", "kernel", "encoder", "simple")
_PROBABILITIES = Option("probabilities", "", "add a column for each class", bool, default=False)
_POSITIVE = Option("positive", "CLASS", "the class of interest, whose probability is always written")
_THRESHOLD = Option("threshold", "P", "predict the --positive class, or else the second of two, from P up", float)
_AUTOMATIC = Option("auto_threshold", "", "work out the threshold that suits a small class, for each model", bool)
_COSTS = (
    Option("cost", "SUM", "decide by money: what acting on a row costs", float),
    Option("gain", "SUM", 'what acting gains if the row is of the --positive class: a sum, a column, or "12*COLUMN"'),
    Option("success_rate", "SHARE", "how often acting brings that gain (default: 1)", float),
    Option("capacity", "N", "how many rows can be handled; 0 for no limit", int),
    Option("out_of", "N", "how many rows those are chosen from, and profits are for (default: as in the data)", int),
)
_CLEAR_COSTS = Option("clear_costs", "", "stop deciding by money", bool)
_LIST = (
    Option("top", "N", "only the N highest predictions, or likeliest of the class of interest, ranked", int, minimum=1),
    Option("reasons", "N", "add each row's N main reasons", int, minimum=1, maximum=20),
    Option("effects", "", "add how far each reason moves the prediction", bool, default=False),
    Option("column", "COLUMN", "of the file's columns, write only those named, in this order", repeats=True),
    Option("where", "FORMULA", "only the rows for which it holds, before the top is taken"),
)
_LOWEST = Option("lowest", "", "with --top, take the lowest predictions", bool, default=False)
_TOWARDS = Option("towards", "CLASS", "the class to rank by and give reasons for (default: the class of interest)")

REGRESSION = Scenario(
    name="regression",
    title="Predict a number",
    question="How much will {label} be?",
    summary="A price, a duration, a count: anything measured on a scale.",
    icon="mdi6.chart-line",
    task="modelbuilder.tasks.table.task:TableTask",
    target=number.TARGET,
    evaluated=number.EVALUATED,
    roles=(replace(_LABEL, kind="number"), *_OTHER_ROLES),
    trainers={name: f"modelbuilder.trainers.{name}.spec:SPEC" for name in _TRAINERS},
    metrics=number.METRICS,
    views=(WHOLE_MODEL, *number.VIEWS, IMPORTANCE, DEPENDENCE),
    default_seconds=30,
    reports_groups=True,
    export_formats=(ONNX, PYTHON, SERVICE, EXCEL, SQL),
    export_privacy="An export comes with a model card. It holds none of your rows, and names "
    "only the categories and words that many rows share, unless you asked for more.",
    try_it="modelbuilder.tasks.table.try_it",
    use_tabs=(TRY_IT, SCORE_FILE, MAKE_LIST),
    use_purpose="Try the model on one row, score a whole file, or list the rows to act on.",
    simple_model="modelbuilder.tasks.table.simple.view:shown_whole",
    list_options=(*_LIST, _LOWEST),
    fair_rows="modelbuilder.tasks.table.comparing.rows:fair_rows_for",
    ignores=("balance_classes", "drop_rare_classes", "probabilities"),
)
CLASSIFICATION = replace(
    REGRESSION,
    name="classification",
    title="Predict a category",
    question="Which {label} is it?",
    summary="Yes or no, or one of several classes, from the other columns.",
    icon="mdi6.shape-outline",
    target=classes.TARGET,
    evaluated=classes.EVALUATED,
    roles=(replace(_LABEL, kind="category"), *_OTHER_ROLES),
    metrics=classes.METRICS,
    describe_data=classes.describe_data,
    describe_run=classes.describe_run,
    choose_options=(_THRESHOLD, _AUTOMATIC, _POSITIVE, *_COSTS, _CLEAR_COSTS, *classes.REVIEW_OPTIONS),
    train_choose_options=(_POSITIVE._replace(help=f"{_POSITIVE.help} (default: the rarer of two)"), *_COSTS),
    predict_options=(_PROBABILITIES,),
    list_options=(*_LIST, _TOWARDS),
    list_candidates=lambda run: run.classes or [],
    ignores=(),
    views=(WHOLE_MODEL, *classes.VIEWS, IMPORTANCE, DEPENDENCE),
)
TEXT_CLASSIFICATION = replace(
    CLASSIFICATION,
    name="text-classification",
    title="Sort text into categories",
    question="Which one {label} fits each text?",
    summary="Messages, reviews or tickets, by topic or tone, in any language.",
    icon="mdi6.text-box-outline",
    views=(*classes.VIEWS, WORDS, IMPORTANCE),
    default_seconds=120,
    needs_text=True,
    text_columns=1,
    simple_model=None,
    export_formats=(ONNX, PYTHON, SERVICE),
)
SCENARIOS = (REGRESSION, CLASSIFICATION, TEXT_CLASSIFICATION)
