"""The 90% range around a predicted number. `stored.Ranges` puts the parts together."""
