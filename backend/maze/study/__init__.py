"""`study maze`: how often edits move the path, beside every baseline."""
