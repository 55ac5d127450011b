"""A class from the LMS download to the upload: who handed in what, the run, overrides and sheets."""
