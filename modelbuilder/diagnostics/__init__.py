"""Every problem is described by one kind of record, whichever front end shows it."""

from modelbuilder.diagnostics.record import Diagnostic, Error, Fix, Severity

__all__ = ["Diagnostic", "Error", "Fix", "Severity"]
