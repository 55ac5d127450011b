"""Marks one student's answers, so that a bug costs its own question once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from autograder.questions.code_question import NOTHING_TO_CALL, CodeQuestion
from autograder.questions.derivation import STUDENT_ID, DerivationQuestion
from autograder.questions.question import Attempt, Question
from autograder.results import Label, QuestionResult
from autograder.submission.answers import AnswerError, Answers


class Marker:
    def __init__(
        self,
        questions: Sequence[Question],
        answers: Answers,
        student: str = "",
        classmates: frozenset[str] = frozenset(),
    ) -> None:
        self._questions = {question.id: question for question in questions}
        self._answers, self._student, self._classmates = answers, student, classmates
        self._results: dict[str, QuestionResult] = {}

    @cached_property
    def declared_id(self) -> str:
        """The id that the file gives, when the assignment has variants."""
        if not has_variants(list(self._questions.values())):
            return ""
        try:
            declared = self._answers.value(STUDENT_ID)
        except AnswerError:
            return ""
        return _normal_id(str(declared)) if isinstance(declared, str | int) else ""

    @cached_property
    def _id_is_borrowed(self) -> bool:
        own = self.declared_id in ("", _normal_id(self._student))
        return not own and self.declared_id in map(_normal_id, self._classmates)

    def results(self) -> tuple[QuestionResult, ...]:
        return tuple(map(self.result, self._questions))

    def result(self, id: str) -> QuestionResult:
        if id not in self._results:
            self._results[id] = self._judge(self._questions[id])
        return self._results[id]

    def _judge(self, question: Question) -> QuestionResult:
        if isinstance(question, CodeQuestion):
            return self._follow_through(question, Attempt(self._answers))
        variant = self._student if self._id_is_borrowed else self.declared_id or self._student
        result = question.judge(Attempt(self._answers, variant))
        if self._id_is_borrowed and has_variants([question]):
            cause = f"The `{STUDENT_ID}` in your file is a classmate's, so your own was used."
            return replace(result, note=f"{cause} {result.note}")
        return result

    def _follow_through(self, question: Question, attempt: Attempt) -> QuestionResult:
        # Waiting again for an earlier answer that hangs would tell us nothing new.
        if any(map(_hangs, self._results.values())):
            culprits = self._wrong_answers_used_by(question)
            if any(_hangs(self.result(culprit.id)) for culprit in culprits):
                mended = self._with_mended(question, attempt, culprits)
                if mended and mended.passed:
                    return mended
        own = question.judge(attempt)
        if own.feedback is None or own.feedback.label in (Label.NOT_STARTED, Label.MISSING):
            return own
        culprits = self._wrong_answers_used_by(question)
        if not culprits:
            return own
        mended = self._with_mended(question, attempt, culprits)
        if mended is None:
            advice = f"It calls {_listed(culprits)}, which did not pass either, and may be the cause."
            return replace(own, note=advice)
        # An answer may have made up for one earlier slip and suffered from another.
        for culprit in culprits if len(culprits) > 1 and not mended.passed else ():
            single = self._with_mended(question, attempt, [culprit])
            if single and single.score > mended.score:
                mended = single
        unchanged = mended.checks == own.checks and own.feedback.label in NOTHING_TO_CALL
        return own if unchanged or mended.score < own.score else mended

    def _wrong_answers_used_by(self, question: Question) -> list[CodeQuestion]:
        used, ids = self._answers.uses(question.id), list(self._questions)
        wrong = []
        for other in self._questions.values():
            if not isinstance(other, CodeQuestion) or other is question or other.id not in used:
                continue
            is_later = ids.index(other.id) > ids.index(question.id)
            # Two answers that only call each other must not each be excused by the other.
            if is_later and question.id in self._answers.uses(other.id):
                continue
            result = self.result(other.id)
            if not result.passed and (result.started or not is_later):
                wrong.append(other)
        return wrong

    def _with_mended(
        self, question: Question, attempt: Attempt, culprits: Sequence[CodeQuestion]
    ) -> QuestionResult | None:
        """Judge again with the culprits put right; None in a handout, which has no references."""
        references = {culprit.id: culprit.reference for culprit in culprits if culprit.reference}
        if not references:
            return None
        result = question.judge(replace(attempt, substitutes=references))
        note = (
            f"Judged with a right {_listed(culprits)} in place of yours, so that one bug costs you only once."
        )
        return replace(result, follow_through=tuple(references), note=note)


def has_variants(questions: Sequence[Question]) -> bool:
    return any(isinstance(q, DerivationQuestion) and q.problem.has_variants for q in questions)


def _hangs(result: QuestionResult) -> bool:
    return result.feedback is not None and result.feedback.label == Label.TIMED_OUT


def _listed(questions: Sequence[Question]) -> str:
    return " and ".join(f"`{question.id}`" for question in questions)


def _normal_id(student: str) -> str:
    return student.strip().casefold()
