"""`study occam`: scoring the plain model and OccamLLM on sets of questions."""
