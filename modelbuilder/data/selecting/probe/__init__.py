"""A quick model that the checks use to measure what some columns know about the label.

It is numpy alone: a training library would take longer to import than the probe takes to run. The same input always
gives the same result.
"""
