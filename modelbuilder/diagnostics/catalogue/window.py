"""Declares the diagnostics about a window that cannot open."""

from modelbuilder.diagnostics.entry import error

NO_DISPLAY = error(
    "no-display",
    "The window cannot open",
    "There is no display to open the window on.",
    "Start it from a desktop session, or use the command line, which needs no display: modelbuilder --help",
    "The window needs an X11 or Wayland session and Qt's system libraries. Over SSH or in a container there is "
    "usually neither, but every subcommand and the Python API work without them.",
)
DISPLAY_UNUSABLE = NO_DISPLAY.variant(
    message="The display could not be used: {reason}.",
    help="Check that the desktop session is running and that Qt's system libraries are installed, or use the command "
    "line, which needs neither: modelbuilder --help",
    example={"reason": "it does not answer, or a library such as libxcb-cursor0 is missing"},
)
