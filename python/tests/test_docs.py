"""Runs the manual's Python blocks. A `text` block that follows one is what its last line shows."""

import ast
import re

import pandas

BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


def run_page(path):
    """Returns the page's variables, and for each output its value and the text that the page shows."""
    names = {}
    outputs = []
    for code, shown in BLOCK.findall(path.read_text()):
        tree = ast.parse(code)
        last = tree.body.pop() if shown else None
        exec(compile(tree, path, "exec"), names)
        if last:
            outputs.append((eval(ast.unparse(last), names), shown.rstrip()))
    return names, outputs


def test_manual(root):
    _, outputs = run_page(root / "docs" / "python.md")
    assert [repr(value) for value, _ in outputs] == [shown for _, shown in outputs] != []


def test_tutorial(root):
    """Scores may move as the methods improve, so this checks the columns and what the page claims."""
    names, outputs = run_page(root / "docs" / "tutorial-python.md")
    names["db"].close()
    for value, shown in outputs:
        assert list(value.columns) == shown.partition("\n")[0].split()
    predicted, ranked, by_label, explained, _, accuracy = (value for value, _ in outputs)
    hidden = names["hidden"].replace(names["compounds"] | names["diseases"])
    assert len(pandas.merge(predicted, hidden)) == 3
    assert by_label["compound"][0] in set(hidden[hidden["disease"] == "luprakisis"]["compound"])
    assert set(predicted["why"]) == {"binds/involved_in"}
    assert re.fullmatch(r"\w+sis \(disease:D\d+\)", ranked.rows[0][0])
    assert re.fullmatch(r"binds\(\w+zol, (\w+lin)\), involved_in\(\1, \w+sis\)", explained.rows[0][-1])
    assert len(names["scored"]) == len(hidden)
    assert names["scored"]["score"].median() > 0.5
    assert accuracy["hits1"].min() > 0.85
