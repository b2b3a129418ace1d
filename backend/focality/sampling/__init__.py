"""Estimates for prompts that are too long for every subset of their words to be run."""
