"""Pure functions from an analysis to a figure, and to the sentence that reads it."""
