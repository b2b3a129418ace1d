"""Interventions that test whether a part of the model matters to its answer."""
