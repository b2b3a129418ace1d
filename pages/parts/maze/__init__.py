"""The parts of the maze page."""
