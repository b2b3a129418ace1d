"""Focality: Harsanyi interactions between the words of a prompt (Wen et al., 2025)."""
