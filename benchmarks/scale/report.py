"""Prints the results as Markdown tables."""

import re
import sys
from typing import Any

from benchmarks.harness import print_table
from benchmarks.scale.costs import DURATIONS, Cost, Results
from benchmarks.scale.databases import DATABASES
from benchmarks.scale.peer_comparison import KINDS, PEERS, PRODUCT
from benchmarks.scale.runner import PAGES, REQUESTS
from benchmarks.scale.search import SEARCH

Row = dict[str, float]  # seconds by column


def print_results(results: Results, title_prefix: str = "") -> None:
    """Print the tables of `results` whose titles start with `title_prefix`."""
    for title, rows in results.tables.items():
        if not title.startswith(title_prefix):
            continue
        if title == DURATIONS:
            print(f"\n## {title}\n")
            print_table(["Part", "Seconds"], ([part, round(row["Duration"].wall)] for part, row in rows.items()))
            continue
        columns = list(dict.fromkeys(column for row in rows.values() for column in row))
        summary_title, format_summary = "Growth", _format_growth
        if title.startswith(PEERS):
            unit, format_cost = "wall ms (MB)", _format_with_memory
            summary_title, format_summary = "× the faster peer", _format_speedup
        elif title in (REQUESTS, PAGES, SEARCH):
            unit, format_cost = "wall ms, and the first time where that is far slower", _format_latency
        else:
            unit, format_cost = "wall s / CPU s / peak MB", _format_all_costs
        print(f"\n## {title}: {unit}\n")
        cells = (
            [
                step,
                *(format_cost(row[column]) if column in row else "" for column in columns),
                format_summary({column: cost.wall for column, cost in row.items()}),
                format_summary({column: cost.cpu for column, cost in row.items()}),
            ]
            for step, row in rows.items()
        )
        print_table(["Step", *columns, summary_title, "The same by CPU time"], cells)
    sys.stdout.flush()


def list_untimed_operations(description: dict[str, Any], results: Results) -> list[str]:
    """Return the operations in the OpenAPI `description` that have no entry in `results`."""
    steps = {" ".join(re.split(r"[ ?]", step)[:2]) for rows in results.tables.values() for step in rows}
    operations = (
        f"{method.upper()} {re.sub(r'^/api(/projects/.project./)?', '', path)}"
        for path, methods in description["paths"].items()
        for method in methods
    )
    return [operation for operation in operations if operation not in steps]


def _format_milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{int(seconds < 0.02)}f}"


def _format_with_memory(cost: Cost) -> str:
    return f"{_format_milliseconds(cost.wall) * bool(cost.wall)} {f'({cost.megabytes})' * bool(cost.megabytes)}".strip()


def _format_latency(cost: Cost) -> str:
    return _format_milliseconds(cost.wall) + f" ({_format_milliseconds(cost.first)})" * (
        cost.first > 0.1 + 3 * cost.wall
    )


def _format_all_costs(cost: Cost) -> str:
    return f"{cost.wall:.1f} / {cost.cpu:.1f} / {cost.megabytes}"


def _format_speedup(row: Row) -> str:
    best = min((seconds for tool, seconds in row.items() if tool in KINDS), default=0)
    return f"{best / row[PRODUCT]:.1f}" if best and row.get(PRODUCT) else ""


def _format_growth(row: Row) -> str:
    """Format, for each database in `row`, the ratio of the time at the largest size to the time at the smallest."""
    by_database = (
        sorted((int(column.split()[1].replace(",", "")), seconds) for column, seconds in row.items() if name in column)
        for name in DATABASES.values()
    )
    return ", ".join(f"{sizes[-1][1] / sizes[0][1]:.1f}" for sizes in by_database if len(sizes) > 1 and sizes[0][1])
