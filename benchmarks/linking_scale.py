"""Links and searches in a generated terminology, in a new process: peak memory, phrases per CPU second and latency.

python -m benchmarks.linking_scale [NAME_COUNT]

A fifth of the phrases each are names, reordered names, and names with a modifier, a typo or another name's word.
"""

import multiprocessing
import random
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.harness import measure_time, print_table
from benchmarks.linking import import_terminology
from benchmarks.terminology import generate_umls_files
from nlp_engine.lexical import Lexicon
from nlp_engine.linking import ConceptLinker

PHRASE_COUNT = 10_000
QUERY_COUNT = 15
LABEL = "concept"


def build_lexicon(directory: Path, name_count: int) -> Lexicon:
    (source_directory := directory / "source").mkdir()
    generate_umls_files(source_directory, name_count)
    return import_terminology(source_directory, directory / "parts")


def generate_phrases(lexicon: Lexicon, phrase_count: int) -> dict[str, str]:
    """Return the expected code of each of `phrase_count` distinct phrases."""
    part, generator, expected_codes = lexicon.parts[0], random.Random(0), dict[str, str]()
    while len(expected_codes) < phrase_count:
        term = generator.randrange(part.info.terms)
        words, kind = part.get_term_name(term).split(), len(expected_codes) % 5
        if kind == 1:
            generator.shuffle(words)
        elif kind == 2:
            words.insert(0, generator.choice(("severe", "left", "recurrent", "possible")))
        elif kind == 3:
            index = generator.randrange(len(words[-1]))
            words[-1] = words[-1][:index] + words[-1][index + 1 :]
        elif kind == 4:
            words.append(part.get_term_name(generator.randrange(part.info.terms)).split()[0])
        expected_codes.setdefault(" ".join(words), part.get_term_concept(term).id)
    return expected_codes


def measure_linking(lexicon: Lexicon) -> list[tuple[str, object]]:
    expected_codes = generate_phrases(lexicon, min(PHRASE_COUNT, lexicon.parts[0].info.terms // 20))
    phrases, linker = list(expected_codes), ConceptLinker(lexicon=lexicon)
    index_seconds = measure_time(lambda: linker.rank_phrases([], LABEL)).cpu
    run = measure_time(lambda: linker.rank_phrases(phrases, LABEL, 1))
    codes = [ranking.link and ranking.link.id for ranking in run.result]
    accuracy = sum(code == expected_codes[phrase] for phrase, code in zip(phrases, codes, strict=True)) / len(phrases)
    terminology = linker.catalog.get_terminology("UMLS")
    first_code_seconds = measure_time(lambda: terminology.search("C00")).cpu
    texts = [*phrases[:QUERY_COUNT], *list(expected_codes.values())[:QUERY_COUNT]]
    queries = [text[:length] for text in texts for length in range(1, len(text) + 1)]
    latencies = sorted(measure_time(lambda query=query: terminology.search(query)).cpu for query in queries)  # type: ignore[misc]
    return [
        ("Indexing names, once in a process, CPU s", index_seconds),
        ("Indexing codes, once in a process, CPU s", first_code_seconds),
        (f"Distinct phrases per CPU second, of {len(phrases):,}", round(len(phrases) / run.cpu)),
        ("Phrases linked to the concept that they were made from, %", 100 * accuracy),
        (f"Search, median of {len(queries):,} keystrokes, CPU ms", 1000 * latencies[len(latencies) // 2]),
        ("Search, slowest keystroke, CPU ms", 1000 * latencies[-1]),
        ("Peak memory, MB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024),
    ]


def main(name_count: int) -> None:
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as directory, ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        lexicon = pool.submit(build_lexicon, Path(directory), name_count).result()
        print_table((f"{name_count:,} names", "Result"), pool.submit(measure_linking, lexicon).result())


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3_000_000)
