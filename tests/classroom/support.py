"""A two-question assignment, answers to it, and ways to lay out and read back a class."""

import csv
import io
import zipfile

from autograder.reports.marks import Paper

PAPER = Paper("sums", "Sums and squares", {"double": 2.0, "square": 3.0})

ASSIGNMENT = {
    "lesson.md": "# Sums and squares\n\n{{ double }}\n\n{{ square }}\n",
    "questions.py": '''
        from autograder.questions import Call, code


        @code(points=2)
        def double(x: float) -> float:
            """Return twice x."""
            return 2 * x


        @double.example
        def three():
            return Call(3.0)


        @double.hidden
        def other_numbers(rng):
            yield Call(-7.5)


        @double.mistake("This adds two where it should multiply.")
        def adds_two(x):
            return x + 2


        @code(points=3)
        def square(x: float) -> float:
            """Return x times itself."""
            secret_of_the_reference = x * x
            return secret_of_the_reference


        @square.example
        def five():
            return Call(5.0)


        @square.hidden
        def negative_numbers(rng):
            yield Call(-317.0)
    ''',
}

RIGHT_DOUBLE = "def double(x):\n    return x + x\n\n"
RIGHT_SQUARE = "def square(x):\n    return x**2\n\n"
FULL = RIGHT_DOUBLE + RIGHT_SQUARE  # 5 marks
ADDS_TWO = "def double(x):\n    return 2 + x\n\n" + RIGHT_SQUARE  # 3 marks
ONLY_DOUBLE = RIGHT_DOUBLE + "def square(x):\n    ...\n"  # 2 marks
STUBS = "def double(x):\n    ...\n\ndef square(x):\n    ...\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def lay_out(target, files):
    """Write the files into a folder or, when its name ends in .zip, into a zip."""
    if target.suffix == ".zip":
        target.write_bytes(zipped(files))
        return target
    target.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return target


def cells(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def grades(out):
    header, *rows = cells((out / "grades.csv").read_bytes())
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def totals(out):
    return {student: row["total"] for student, row in grades(out).items()}


def snapshot(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()
    }
