"""Autograded exercises, with derivations verified line by line."""

__version__ = "0.1.0"
