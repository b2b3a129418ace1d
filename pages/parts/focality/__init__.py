"""The parts of the focality page."""
