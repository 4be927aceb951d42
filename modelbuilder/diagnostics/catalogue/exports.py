"""Declares the diagnostics about the verification of an export."""

from modelbuilder.diagnostics.entry import error

EXPORT_UNVERIFIED = error(
    "export-unverified",
    "The export failed its check",
    "The exported model {problem}, so nothing was written.",
    "Your project is unharmed. Try another format or another model, and report this with the details.",
    "Every export is loaded in a new process, and must predict sample rows as the app does before it is put in place. "
    "A failure is a bug in Model Builder or in a library that it uses.",
    {"problem": "does not predict as the app does"},
)
