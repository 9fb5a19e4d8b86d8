import shutil
import subprocess

import pytest

from mavuno.review.latex import escape, write_tables
from mavuno.runtime.blocks import Heading, Section, Table

TEXT = r"[50% of $5 & #1_a] \input{x} ~^ <Gĩkũyũ> −0.1 † 😀"


def test_text_stays_text():
    assert escape(TEXT) == (
        r"{[}50\% of \$5 \& \#1\_a] \textbackslash{}input\{x\} \textasciitilde{}"
        r"\textasciicircum{} $<$G\~{\i}k\~{u}y\~{u}$>$ $-$0.1 $\dagger$ ?"
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_narrow_wide_and_long_tables_compile(tmp_path):
    tables = [Table([TEXT] * n, [[TEXT] * n] * rows, TEXT) for n, rows in ((1, 1), (4, 2), (2, 60))]
    write_tables([Section("Scores", [Heading("../a b"), *tables])], tmp_path)
    names = sorted(file.name for file in tmp_path.iterdir())
    assert names == [f"scores-a-b_{number}.tex" for number in (1, 2, 3)]
    inputs = "".join(rf"\input{{{name}}}" for name in names)
    start = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text(start + inputs + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
