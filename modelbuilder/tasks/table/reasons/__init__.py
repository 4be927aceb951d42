"""Why a row got its prediction: Shapley values, for lists and for try-it alike."""
