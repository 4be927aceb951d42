"""Settings, runs and the project file."""
