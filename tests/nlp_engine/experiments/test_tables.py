from nlp_engine.io.markup import Table, format_latex_table, format_markdown_table


def test_labels_are_escaped_in_markdown_and_latex():
    table = Table("50% & up", ["Class", "F"], [[r"a|b_c \input{x}", "1.0"]])
    assert r"| a\|b_c \\input{x} | 1.0 |" in format_markdown_table(table)
    assert r"a\textbar{}b\_c \textbackslash{}input\{x\} & 1.0 \\" in format_latex_table(table)
    assert r"\caption{50\% \& up}" in format_latex_table(table)
