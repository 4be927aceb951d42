"""A Gaussian process for tables: rows that are alike get like answers, and it learns what makes them alike."""
