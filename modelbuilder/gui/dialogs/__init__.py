"""Questions and side views that open over the window."""
