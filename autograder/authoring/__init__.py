"""The author's and the teacher's tools, which turn `solutions/` into what others get."""
