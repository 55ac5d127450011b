"""The student's loop: check, hint, derive, and the helpers that lessons use."""
