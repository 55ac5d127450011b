"""What an author's `questions.py` and `public.py` import."""

from autograder.questions.call import Call, Wrong
from autograder.questions.compare import compare
from autograder.questions.declare import Code, code

__all__ = ["Call", "Code", "Wrong", "code", "compare"]
