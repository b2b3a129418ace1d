"""Training the maze transformers and their sparse autoencoders. Needs no download."""
