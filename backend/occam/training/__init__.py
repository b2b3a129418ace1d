"""Training the switch and the decoder on synthetic text."""
