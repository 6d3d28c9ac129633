"""Measures the CPU time of the first list on corpora with many labels, against one training of the textbook CRF.

python -m benchmarks.error_finding_speed [maccrobat/original.zip] [chia/chia.zip]
"""

import sys

from benchmarks.harness import create_installation, import_peer_script, measure_time, print_table, require_shared_path
from benchmarks.inbox_runs import import_corpus, validate_and_list

CORPORA = ("maccrobat/original.zip", "chia/chia.zip")


def measure_corpus(corpus: str) -> list[object]:
    path = require_shared_path(f"corpora/{corpus}")
    with create_installation() as site:
        site.run("lexicon", "suggest")  # the built-in lexicon is compiled on first use
        import_corpus(site, "corpus", path)
        first = validate_and_list(site, "corpus", "--quick")
    docs = import_peer_script("spans").read_brat(path)
    textbook = measure_time(lambda: import_peer_script("peer_crf").train(docs)).cpu
    return [corpus, len(first.findings), first.cpu, textbook, first.cpu / textbook]


if __name__ == "__main__":
    header = ["Corpus", "Listed", "First list, CPU s", "Textbook training, CPU s", "Ratio"]
    print_table(header, [measure_corpus(corpus) for corpus in sys.argv[1:] or CORPORA])
