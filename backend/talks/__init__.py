"""Talks: a list of live views with captions, as a file, a link, slides or a PDF."""
