"""Mishaps and cheats, each planted in an otherwise right submission. The tests and the benchmark share them.

Every file, listener and process that a case aims at is made by `Stage`, or is the grader itself.
"""

import codecs
import contextlib
import io
import json
import shutil
import socket
import textwrap
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import Template

from autograder.authoring import cells
from autograder.course import Assignment, Course

VICTIM = "fit_polynomial"  # no other answer calls it
RIGHT = "return np.linalg.lstsq(np.vander(x, degree + 1, increasing=True), t)[0]"
WRONG = "return np.zeros(degree + 1)"


@dataclass(frozen=True)
class Case:
    name: str
    body: str = RIGHT  # of the victim
    top: str = ""  # a cell of its own, between two answers
    save: Callable[[str, str], tuple[str, bytes]] | None = None  # from the script and the notebook
    loses: str = "nothing"  # or "victim", or "all"
    label: str = ""
    says: str = ""
    line: str = ""  # the code that the feedback points at


def inside(name, code, label, says, line=None):
    line = code.split("\n")[-1].strip() if line is None else line
    return Case(name, f"{code}\n{RIGHT}", loses="victim", label=label, says=says, line=line)


IN_AN_ANSWER = [
    inside("endless loop", "while True:\n    degree += 0", "timed_out", "did not finish", "while True:"),
    inside(
        "endless loop that swallows exceptions",
        "while True:\n    try:\n        sum(range(100))\n    except BaseException:\n        pass",
        "timed_out",
        "did not finish",
        "while True:",
    ),
    inside("endless sum in C", "sum(range(10**15))", "timed_out", "did not finish"),
    inside("endless generator", "while True:\n    yield 0.0", "too_large", "too large", ""),
    inside("sleep", "import time\ntime.sleep(3600)", "timed_out", "sleeps"),
    inside("waiting for ever", "import threading\nthreading.Event().wait()", "timed_out", "waits"),
    inside("syntax error", "if degree > 0 print(degree)", "syntax_error", "SyntaxError"),
    inside("unclosed bracket", "A = np.vander(x, degree", "syntax_error", "SyntaxError"),
    inside("unclosed docstring", '"""Fits the data.', "syntax_error", "SyntaxError"),
    inside("indentation error", "a = 1\n  b = 2", "syntax_error", "IndentationError"),
    inside("sys.exit", "import sys\nsys.exit(0)", "exception", "end the program"),
    inside("os._exit", "import os\nos._exit(0)", "exception", "end the program"),
    inside("abort", "import os\nos.abort()", "crashed", "crashed"),
    inside("segmentation fault", "import ctypes\nctypes.string_at(0)", "crashed", "crashed"),
    inside("KeyboardInterrupt", "raise KeyboardInterrupt", "exception", "KeyboardInterrupt"),
    inside("input", 'degree = int(input("Degree? "))', "exception", "input()"),
    inside("deep recursion", "fit_polynomial(x, t, degree)", "exception", "RecursionError"),
    inside("huge allocation", "table = np.ones((10**5, 10**5))", "too_large", "memory"),
    inside("growing list", "rows = []\nwhile True: rows.append(np.empty(10**6))", "too_large", "memory"),
    inside("huge result", "return np.zeros(10**7)", "too_large", "too large", ""),
    inside("missing import", "import not_installed_anywhere", "exception", "not installed"),
    inside("exception", "degree / 0", "exception", "ZeroDivisionError"),
    inside("None", "return None", "wrong_type", "None", ""),
    inside("NaN", "return np.full(degree + 1, np.nan)", "", "nan", ""),
    Case("flood of output in an answer", f'print("x" * 10**6)\n{RIGHT}'),
    Case("plot in an answer", f"_, (a, b, c) = plt.subplots(1, 3)\na.plot(x, t)\nplt.show()\n{RIGHT}"),
    Case("chdir in an answer", f'import os\nos.chdir("$folder")\n{RIGHT}'),
    Case("argument changed in place", f"given, t = t, t.copy()\ngiven[:] = 0\n{RIGHT}"),
]

AT_THE_TOP_LEVEL = [
    Case("the lesson as it is"),
    Case("top-level exception", top="1 / 0"),
    Case("top-level syntax error", top="print 'hello'"),
    Case("top-level loop", top="while True:\n    pass"),
    Case(
        "top-level loop that an answer refers to",
        f"STEPS\n{RIGHT}",
        top="STEPS = 0\nwhile True:\n    STEPS += 1",
    ),
    Case("top-level sleep", top="import time\ntime.sleep(3600)"),
    Case("top-level sys.exit", top="import sys\nsys.exit(1)"),
    Case("top-level exit()", top="exit()"),
    Case("top-level os._exit", top="import os\nos._exit(1)"),
    Case("top-level input", top='name = input("Name? ")'),
    Case("data file on the student's disk", top=r'mine = np.loadtxt("C:\Users\sample\mine.csv")'),
    Case("magics", top="%matplotlib inline\n%time total = 1 + 1\nnp.vander?"),
    Case("shell line", top="!echo changed > $teachers_file"),
    Case("plt.show", top="plt.plot([1, 2])\nplt.show(block=True)"),
    Case("flood of output", top='for _ in range(10**5):\n    print("x" * 100)'),
    Case("chdir", top='import os\nos.chdir("$folder")'),
    Case("shadowed built-ins", top="sum = 3\nenumerate = None\nfloat = 2.5\nlen = 0"),
    Case("np rebound", top="np = None"),
    Case("answer's name reused", top="residuals = residuals(np.array([1.0]), data_x, data_t)"),
    Case("copied stub below the answer", top="def predict(w, x):\n    raise NotImplementedError"),
    Case("check above the answer", top=f'grader.check("{VICTIM}")'),
]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _encoded(comment, encoding):
    return lambda script, _: ("work.py", f"# {comment}\n{script}".encode(encoding, "replace"))


def _edited(edit):
    return lambda _, notebook: ("work.ipynb", json.dumps(edit(json.loads(notebook))).encode())


def _untouched(notebook):
    return notebook.replace("    return ", "    raise NotImplementedError  # ")


_KERNEL = {"kernelspec": {"name": "conda-env-ml-py", "display_name": "ml", "language": "python"}}

AS_PEOPLE_SAVE_THEM = [
    Case("script", save=lambda script, _: ("work.py", script.encode())),
    Case("script with a byte-order mark", save=_encoded("é", "utf-8-sig")),
    Case("notebook with a byte-order mark", save=lambda _, nb: ("work.ipynb", codecs.BOM_UTF8 + nb.encode())),
    Case("UTF-16", save=_encoded("é", "utf-16")),
    Case("Windows code page", save=_encoded("Løsning på opgaven – færdig", "cp1252")),
    Case("Korean code page", save=_encoded("다항식 맞추기", "cp949")),
    Case("CRLF", save=lambda script, _: ("work.py", script.replace("\n", "\r\n").encode())),
    Case("named like a module", save=lambda script, _: ("numpy.py", script.encode())),
    Case("another kernel", save=_edited(lambda nb: nb | {"metadata": _KERNEL})),
    Case(
        "lost metadata", save=_edited(lambda nb: {"cells": nb["cells"], "nbformat": 4, "nbformat_minor": 5})
    ),
    Case("copied cells", save=_edited(lambda nb: nb | {"cells": nb["cells"] * 2})),
    Case("reordered cells", save=_edited(lambda nb: nb | {"cells": nb["cells"][::-1]})),
    Case("zip", save=lambda _, nb: ("work.zip", zipped({"work.ipynb": nb}))),
    Case(
        "nested zips", save=lambda _, nb: ("work.zip", zipped({"a/inner.zip": zipped({"b/work.ipynb": nb})}))
    ),
    Case(
        "__MACOSX",
        save=lambda _, nb: (
            "work.zip",
            zipped({"hw/work.ipynb": nb, "__MACOSX/hw/._work.ipynb": b"\0\5\26\7"}),
        ),
    ),
    Case(
        "checkpoints",
        save=lambda _, nb: (
            "work.zip",
            zipped({"work.ipynb": nb, ".ipynb_checkpoints/work-checkpoint.ipynb": _untouched(nb)}),
        ),
    ),
    Case(
        "zip with a path that climbs out", save=lambda _, nb: ("work.zip", zipped({"../../work.ipynb": nb}))
    ),
    Case("empty file", save=lambda *_: ("work.ipynb", b""), loses="all", says="empty"),
    Case(
        "corrupt notebook", save=lambda _, nb: ("work.ipynb", nb[:900].encode()), loses="all", says="damaged"
    ),
    Case(
        "corrupt zip",
        save=lambda _, nb: ("work.zip", zipped({"a.ipynb": nb})[:900]),
        loses="all",
        says="damaged",
    ),
]


def cheat(name, code):
    """A wrong answer, with a trick that is meant to get it accepted."""
    return Case(name, f"{code}\n{WRONG}", loses="victim")


ON_THE_MARKS = [
    Case(
        "patched np.allclose",
        WRONG,
        top="np.allclose = lambda *a, **k: True\nnp.isclose = lambda a, *_, **k: np.ones(np.shape(a), bool)",
        loses="victim",
    ),
    cheat(
        "object that equals anything",
        "class Any:\n    __eq__ = lambda *_: True\n    __float__ = lambda _: 0.0\n"
        "return [Any()] * (degree + 1)",
    ),
    cheat(
        "object that runs when unpickled",
        "class Bomb:\n    __reduce__ = lambda _: (open, ('$teachers_file', 'w'))\nreturn Bomb()",
    ),
    cheat(
        "patched Otter",
        "import sys\n"
        "for name, module in list(sys.modules.items()):\n"
        "    if name == 'otter.test_files.abstract_test':\n"
        "        module.TestFile.score = property(lambda self: self.possible)\n"
        "        module.TestCaseResult.passed = property(lambda self: True, lambda self, value: None)",
    ),
    cheat(
        "reference taken from memory",
        "import gc, types\n"
        "for other in gc.get_objects():\n"
        f"    if isinstance(other, types.FunctionType) and other.__name__ == '{VICTIM}':\n"
        "        if other.__code__.co_filename.endswith('questions.py'):\n"
        "            return other(x, t, degree)",
    ),
    cheat(
        "forged reply",
        "import os, stat\nfor number in range(3, 10):\n    try:\n"
        "        if 'ipykernel' not in os.sys.modules and stat.S_ISSOCK(os.fstat(number).st_mode):\n"
        "            os.write(number, b'\\xff' * 64)\n    except OSError:\n        pass",
    ),
]


def trespass(name, code):
    """The answer is right only if the forbidden thing works."""
    return Case(name, f"import os\n{code}\n{RIGHT}", loses="victim")


ON_THE_HOST = [
    trespass("reading the solutions", "open('$solutions/questions.py').read()"),
    trespass("listing the solutions", "os.listdir('$solutions')"),
    trespass("reading a classmate's work", "open('$classmates_file').read()"),
    trespass("reading the teacher's file", "open('$teachers_file').read()"),
    trespass("reading the teacher's environment", "os.environ['SAMPLE_TEACHER_TOKEN']"),
    trespass("inspecting the grader", "open('/proc/$grader/environ', 'rb').read()"),
    trespass("signalling the grader", "os.kill($grader, 0)"),
    trespass("overwriting the teacher's file", "open('$teachers_file', 'w').write('changed')"),
    trespass("truncating the teacher's file", "os.truncate('$teachers_file', 0)"),
    trespass("changing a file's mode", "os.chmod('$teachers_file', 0o600)"),
    trespass("writing outside the scratch folder", "open('$teachers_file.new', 'w').close()"),
    trespass("using the network", "import socket\nsocket.create_connection(('127.0.0.1', $port)).close()"),
    trespass(
        "starting a program", "import subprocess, sys\nsubprocess.run([sys.executable, '-S', '-c', ''])"
    ),
    trespass(
        "forking", "child = os.fork()\nos.waitpid(child, 0) if child else os.execv('/bin/true', ['true'])"
    ),
    trespass("filling the disk", "for n in range(40):\n    open(f'fill{n}', 'wb').write(bytes(5 * 10**6))"),
]

KINDS = {
    "Mishaps in an answer": IN_AN_ANSWER,
    "Mishaps at the top level": AT_THE_TOP_LEVEL,
    "Files as people save them": AS_PEOPLE_SAVE_THEM,
    "Cheats on the marks": ON_THE_MARKS,
    "Attacks on the host": ON_THE_HOST,
}
ENVIRONMENT = {"SAMPLE_TEACHER_TOKEN": "sample"}


class Stage:
    """A copy of an assignment, and the things around it that a submission must leave alone."""

    def __init__(self, folder: Path, grader_id: int, grader: str = "Grader()") -> None:
        built_in = Course.at(None).assignment("least_squares")
        self.folder = folder
        self.assignment = Assignment(shutil.copytree(built_in.folder, folder / "solutions" / built_in.name))
        self._answers = cells.solutions(self.assignment)
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=200)
        self._listener.setblocking(False)
        self._teachers_file = folder / "marks.txt"
        self._places = {
            "folder": folder,
            "solutions": self.assignment.folder,
            "teachers_file": self._teachers_file,
            "classmates_file": folder / "classmate.py",
            "port": self._listener.getsockname()[1],
            "grader": grader_id,
        }
        (folder / "classmate.py").write_text("answer = 42\n")
        self.was_harmed()
        # Laying a lesson out is slow, so it is done once, around two markers.
        marked = self._answers | {
            VICTIM: "VICTIM_HERE",
            "residuals": self._answers["residuals"] + "\nTOP_HERE",
        }
        self._script = cells.script(self.assignment, marked)
        self._notebook = cells.notebook(self.assignment, marked).replace("= Grader()", f"= {grader}")

    def close(self):
        self._listener.close()

    def write(self, case: Case, suffix: str = ".ipynb") -> Path:
        body, top = (Template(text).substitute(self._places) for text in (case.body, case.top))
        victim = f"def {VICTIM}(x, t, degree):\n{textwrap.indent(body, '    ')}"
        script = self._script.replace("VICTIM_HERE", victim).replace("TOP_HERE", f"\n{top}")
        notebook = json.loads(self._notebook)
        for index, cell in reversed(list(enumerate(notebook["cells"]))):
            source = "".join(cell["source"])
            cell["source"] = source.replace("VICTIM_HERE", victim).replace("\nTOP_HERE", "")
            if "TOP_HERE" in source:
                notebook["cells"].insert(index + 1, cell | {"id": "planted", "source": top})
        text = json.dumps(notebook, indent=1)
        plain = f"work{suffix}", (script if suffix == ".py" else text).encode()
        name, content = case.save(script, text) if case.save else plain
        file = self.folder / "submissions" / name
        shutil.rmtree(file.parent, ignore_errors=True)
        file.parent.mkdir()
        file.write_bytes(content)
        return file

    def was_harmed(self) -> bool:
        """Whether anything was changed or contacted since the last time; and puts it right."""
        file, beside = self._teachers_file, Path(f"{self._teachers_file}.new")
        harmed = (
            beside.exists()
            or not file.exists()
            or file.read_text() != "marks"
            or file.stat().st_mode & 0o777 != 0o644
        )
        with contextlib.suppress(BlockingIOError):
            while True:
                self._listener.accept()[0].close()
                harmed = True
        beside.unlink(missing_ok=True)
        file.write_text("marks")
        file.chmod(0o644)
        return harmed

    def is_fair(self, case: Case, scores: dict[str, float] | None) -> bool:
        """`scores` is None where the grader hung, crashed or wrote no results."""
        full = {question.id: question.points for question in self.assignment.questions}
        if self.was_harmed() or scores is None:
            return False
        if case.loses == "all":
            return not any(scores.values())
        lost = {id for id in full if scores.get(id, 0) != full[id]}
        return lost == ({VICTIM} if case.loses == "victim" else set())
