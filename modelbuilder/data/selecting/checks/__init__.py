"""The steps that `prepare_examples` runs on a draft, and the statistics behind them."""
