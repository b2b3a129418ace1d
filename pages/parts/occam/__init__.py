"""The parts of the OccamLLM page."""
