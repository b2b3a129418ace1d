"""`study focality`: many prompts, several models, and the paper's claims put to the test."""
