"""Claims → verdicts, named mistakes and marks."""
