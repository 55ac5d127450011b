"""Each question as an Otter test file, and the ways in which those files are run."""
