"""Reads and writes CSV, TSV and XLSX.

table = read_table(path, expected_columns=("word", "correction"))
word = table.require_column("word", "term")
for row in table:
    print(row.location, row.get(word))
write_table("out.xlsx", ["word", "count"], [["=fever", 3]])
"""

from nlp_engine.io.files import File
from nlp_engine.io.tables.reader import Row, Table, read_table
from nlp_engine.io.tables.writer import MAX_SHEET_ROWS, iter_csv_lines, write_table, write_workbook

__all__ = ["MAX_SHEET_ROWS", "File", "Row", "Table", "iter_csv_lines", "read_table", "write_table", "write_workbook"]
