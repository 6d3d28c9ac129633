"""Reads the route tables in tests/routes, which name the groups that may read and write each route."""

from pathlib import Path

ROLES = {"viewer", "annotator", "reviewer", "manager"}
GROUPS = {
    "anyone": {*ROLES, "outsider", "signed out"},
    "users": {*ROLES, "outsider"},
    "members": ROLES,
    "reading": ROLES - {"annotator"},
    "annotating": ROLES - {"viewer"},
    "reviewing": {"reviewer", "manager"},
    "managers": {"manager"},
}


def load_route_table():
    """Map each route, with `/P/` for the project prefix, to its `[read_group, write_group]`."""
    paths = sorted((Path(__file__).parents[1] / "routes").glob("*.txt"))
    rows = (line.split() for path in paths for line in path.read_text().splitlines())
    return {row[0]: row[1:] for row in rows if row and row[0] != "#"}
