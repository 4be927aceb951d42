"""Charts. Importing `chart` loads pyqtgraph, which is slow: do it late."""
