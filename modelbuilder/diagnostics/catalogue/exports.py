"""Declares the diagnostics about exports."""

from modelbuilder.diagnostics.entry import error, note, warning

EXPORT_UNVERIFIED = error(
    "export-unverified",
    "The export failed its check",
    "The exported model {problem}, so nothing was written.",
    "Your project is unharmed. Try another format or another model, and report this with the details.",
    "Every export is loaded in a new process, and must predict sample rows as the app does before it is put in place. "
    "A failure is a bug in Model Builder or in a library that it uses.",
    {"problem": "does not predict as the app does"},
)
_CANNOT = "{model:quoted} cannot be written in {format}, because {reason}."
_EXAMPLE = {"model": "Blend of 5 models", "format": "Excel", "reason": "it contains a neural network"}
_NEAREST = {**_EXAMPLE, "nearest": "Linear, least squares", "difference": "Error (RMSE) is 25,100 in place of 23,400"}
EXPORT_UNFIT = error(
    "export-unfit",
    "This model does not fit in formulas",
    _CANNOT + " The nearest that can is {nearest:quoted}. {difference}.",
    "Export the nearest (--nearest), or choose one of the formats that take any model.",
    "Excel and SQL hold a model as plain formulas. They take simple and linear models, and trees of modest size, with "
    "the commoner functions in calculated columns. They take no neural network, smooth surface, free text or related "
    "table. Another model of the run is exported only if you ask for it.",
    _NEAREST,
)
NONE_FITS = EXPORT_UNFIT.variant(
    message=_CANNOT + " Nor can any other model of this run.",
    help="Train a simple model (--simple), or choose another format.",
    example=_EXAMPLE,
)
DATA_UNFIT = EXPORT_UNFIT.variant(
    message=_CANNOT,
    help="Make that column part of the data itself and train again, or choose another format.",
    example={**_EXAMPLE, "reason": "it takes columns from a related table"},
)
NEAREST_EXPORTED = warning(
    "export-nearest",
    "Another model was exported",
    "This export holds {nearest:quoted}, and not {model:quoted}, which cannot be written in {format}. {difference}.",
    "To have the app and its report use the same model, choose it as the model in use.",
    "You asked for the nearest model that fits in plain formulas: the one with the best score of those that fit. Its "
    "predictions differ from those of the model in use.",
    _NEAREST,
)
EXPORT_SHORTENED = note(
    "export-shortened",
    "Something was left out to make the model fit",
    "{what}",
    "A simple or a linear model has room for it.",
    "The app widens the range of a row with an unfamiliar value by predicting six copies of it. A workbook or a query "
    "does the same where it has room, and otherwise leaves that row's range blank.",
    {"what": "A row with a blank, unseen or far value gets its prediction but no range."},
)
