"""The kinds of label that several tasks share. A target with one user stays in that task's folder."""
