"""Links, exports, and the colours and plots that all figures share."""
