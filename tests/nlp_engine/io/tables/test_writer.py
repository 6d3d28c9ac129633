import openpyxl
import pytest

from nlp_engine import formats
from nlp_engine.io.tables import read_table, write_table
from tests.support.files import count_losses
from tests.support.markup import parse_markup


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_formula_cells_are_escaped_and_read_back(tmp_path, kind):
    cells = ["=1+1", "+a", "-ve", "@x", "\t=1", " =1", "'=1", "#N/A", "a\x0c_x0041_"]
    write_table(path := tmp_path / f"t.{kind}", ["=word"], [[cell] for cell in cells])
    assert [row.cells["=word"] for row in read_table(path, ["word"])] == cells
    if kind == "xlsx":
        assert {cell.data_type for (cell,) in openpyxl.load_workbook(path).active.iter_rows()} == {"s"}
    else:
        assert all(line.startswith("'") for line in path.read_text("utf-8-sig").split("\n")[:8])


def test_note_too_long_for_a_cell_is_reported(tmp_path):
    report = formats.write([parse_markup("x" * 40_000)], tmp_path / "n.xlsx", "notes-xlsx")
    assert count_losses(report) == {"Cells cut short": 1}
