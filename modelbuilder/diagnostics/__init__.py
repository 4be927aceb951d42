"""One record for every problem, whichever front end shows it."""

from modelbuilder.diagnostics.record import Diagnostic, Error, Fix, Severity

__all__ = ["Diagnostic", "Error", "Fix", "Severity"]
