"""The dialogs in which rows are labelled, doubtful labels are reviewed, and classes are renamed."""
