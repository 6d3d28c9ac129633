"""Imports a generated MRCONSO and the public vocabularies, and times the start of a command before and after.

python -m benchmarks.terminology [ROWS]
"""

import random
import resource
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

from benchmarks.harness import Installation, create_installation, print_table, require_shared_path
from nlp_engine.lexical import Lexicon

NAMES_PER_CONCEPT = 3
PUBLIC_FILES = (
    "abbreviations/vanderbilt/vanderbilt_clinic_notes.txt",
    "abbreviations/vanderbilt/vanderbilt_discharge_sums.txt",
    "abbreviations/berman/12000_pathology_abbreviations.txt",
    "abbreviations/wikipedia/wikipedia_abbreviation_database.csv",
    "abbreviations/wikipedia/wikipedia_clinical_trials.txt",
    "moby/single.txt.gz",
    "moby/mobypos.txt.gz",
    "doid/doid.obo.gz",
)


def generate_umls_files(directory: Path, row_count: int) -> None:
    """Write MRCONSO and MRSTY files with `row_count` English names to `directory`.

    Each name has 1 to 8 invented words, drawn by Zipf's law from a vocabulary of one word for every 6 rows.
    """
    generator = random.Random(0)
    syllables = [consonant + vowel for consonant in "bcdfghklmnprstvz" for vowel in "aeiou"]
    words = ["".join(generator.choices(syllables, k=generator.randint(2, 6))) for _ in range(row_count // 6 + 1)]
    weights = list(accumulate(1 / rank for rank in range(10, len(words) + 10)))
    with (directory / "MRCONSO.RRF").open("w") as names, (directory / "MRSTY.RRF").open("w") as types:
        for row in range(row_count):
            concept, name_index = divmod(row, NAMES_PER_CONCEPT)
            name = " ".join(generator.choices(words, cum_weights=weights, k=1 + row % 8))
            status = "S" if name_index else "P"
            names.write(f"C{concept:07}|ENG|{status}|L{row}|PF|S{row}|Y|A{row}||||TOY|PT|X{concept}|{name}|0|N||\n")
            if not name_index:
                types.write(f"C{concept:07}|{('T047', 'T121', 'T061', 'T033')[concept % 4]}|A1|Type|AT{concept}||\n")


def measure_startup_seconds(site: Installation) -> float:
    return min(site.run("lexicon", "suggest", stdin="medcial\n").cpu for _ in range(2))


def main(row_count: int) -> None:
    Lexicon.builtin()
    with create_installation() as site, tempfile.TemporaryDirectory() as directory:
        before = measure_startup_seconds(site)
        generate_umls_files(Path(directory), row_count)
        imported = site.run("lexicon", "import", directory)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(imported.result)
        print_table(
            ("MRCONSO rows", "Import, CPU s", "Peak MB", "`lexicon suggest` before, CPU s", "After"),
            [(f"{row_count:,}", imported.cpu, round(peak), before, measure_startup_seconds(site))],
        )
    print()
    with create_installation() as site:
        runs = {name: site.run("lexicon", "import", require_shared_path(f"resources/{name}")) for name in PUBLIC_FILES}
        print_table(
            ("File", "Result", "CPU s"), [(name, run.result.split("\n")[0], run.cpu) for name, run in runs.items()]
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3_000_000)
