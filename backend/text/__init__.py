"""Users' text: prompts and files, the numbers in them, and the check on their equations."""
