"""Measures concept F1 and training time through the commands, beside the textbook CRF.

python -m benchmarks.concepts
"""

import argparse
import json

from benchmarks.harness import create_installation, import_peer_script, measure_time, print_table, require_shared_path
from nlp_engine.lexical import Lexicon

CORPORA = ("ncbi", "bc5cdr", "maccrobat")


def measure_corpus(corpus: str) -> list[object]:
    Lexicon.builtin()  # compiles it on first use, which is not part of training
    train, test = (require_shared_path(f"corpora/{corpus}/{split}.zip") for split in ("train", "test"))
    with create_installation() as site:
        site.run("import", train, "--project", "train")
        site.run("import", test, "--project", "test")
        training = site.run("train", "--project", "train", "--task", "concepts")
        site.run("predict", "--project", "test", "--model-from", "train")
        scores = json.loads(site.run("evaluate", "--project", "test", "--json").result)["concepts"]

    peer, spans = import_peer_script("peer_crf"), import_peer_script("spans")
    train_documents, gold = spans.read_brat(train), spans.read_brat(test)
    peer_training = measure_time(lambda: peer.train(train_documents))
    percentages = [100 * scores[name] for name in ("precision", "recall", "f1")]
    peer_f1 = spans.f1(gold, peer.predict(peer_training.result, gold))
    return [corpus, *percentages, peer_f1, training.cpu, peer_training.cpu, peer_training.cpu / training.cpu]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=CORPORA)
    header = ["Corpus", "Precision", "Recall", "F1", "Textbook F1", "`train`, CPU s", "Textbook, CPU s", "Speed-up"]
    print_table(header, [measure_corpus(corpus) for corpus in parser.parse_args().corpora])


if __name__ == "__main__":
    main()
