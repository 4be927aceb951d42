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
WORKING_FOLDER_GONE = FILE_NOT_FOUND.variant(
    title="The current folder is gone",
    message="The current folder has been deleted, so a path that starts there leads nowhere.",
    help="Change to a folder that exists (cd), or give full paths.",
    example={},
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
TOO_LONG_TO_WRITE = WRITE_FAILED.variant(
    title="The path is too long",
    message='"{path}" could not be written: its name or its path is too long.',
    help="Choose a shorter name, or a folder that lies less deep.",
    example={"path": "out.csv"},
)
NO_STATE_FOLDER = WRITE_FAILED.variant(
    title="The state folder cannot be written",
    message='Model Builder\'s state folder "{path}" cannot be written, and nor can the temporary folder.',
    help="Set MODELBUILDER_HOME to a folder that you may write to.",
    example={"path": "~/.local/state/modelbuilder"},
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
