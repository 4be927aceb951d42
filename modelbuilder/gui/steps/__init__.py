"""The list of the steps that prepare the data, and a dialog for each kind of step."""
