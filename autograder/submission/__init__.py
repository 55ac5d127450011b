"""Reads a student's work and runs it in another process. Import from the modules."""
