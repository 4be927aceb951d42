"""Declares the diagnostics about problems that any part of the app can meet."""

from modelbuilder.diagnostics.entry import error

FILE_NOT_FOUND = error(
    "file-not-found",
    "File not found",
    'There is no file at "{path}".',
    "Check the name and the folder.",
    "The file was moved, renamed or deleted, or its path is misspelt. A relative path starts at the current folder.",
    {"path": "sales.csv"},
)
OUTPUT_EXISTS = error(
    "output-exists",
    "That name is taken",
    '"{path}" already exists, and was left as it is.',
    "Choose another name, or pass --force to replace it.",
    "Model Builder never replaces a file or folder unless told to.",
    {"path": "out.csv"},
)
WRITE_FAILED = error(
    "write-failed",
    "Could not save",
    '"{path}" could not be written: {reason}.',
    "Free some disk space, close any program that has it open, or choose another folder. What was saved is intact.",
    "The disk is full, the folder is read-only or missing, or another program holds the file. Files are written "
    "whole or not at all, so the last saved state is still there.",
    {"path": "out.csv", "reason": "no space left on device"},
)
SETTING_INVALID = error(
    "setting-invalid",
    "A setting does not fit",
    "{value:quoted} cannot be used as {setting}.",
    "{advice}",
    "A setting names something that does not exist, or that does not suit this data or scenario.",
    {"value": "auc", "setting": "the metric for regression", "advice": "Choose one of: rmse, mae, r2."},
)
INTERNAL_ERROR = error(
    "internal-error",
    "Something went wrong on our side",
    "Model Builder met a fault of its own ({kind}) while {activity}.",
    "Your data and saved work are unharmed. Try again; if it happens again, report it with the details.",
    "This is a bug in Model Builder, not in your data. The log holds versions and stack frames, and none of your "
    "cells.",
    {"kind": "KeyError", "activity": "training"},
)
