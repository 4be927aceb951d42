"""Works out formulas as Excel does, a column at a time. The app parses them, and hands over their trees."""
