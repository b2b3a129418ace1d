"""Maze: editing the world model of a maze-solving transformer (Spies et al., 2024)."""
