"""Prints the top document-label findings on unmodified Open-i reports, each with its reason and the report's text.

    python -m benchmarks.error_finding_labels [--offset N] [--report-count N] [--finding-count N]

Open-i has no corrected gold, so a reader has to judge whether each fix would damage a correct label.
"""

import argparse
import textwrap

from benchmarks.harness import create_installation, require_shared_path
from benchmarks.inbox_runs import import_corpus, validate_and_list
from nlp_engine import formats
from nlp_engine.document import Document
from nlp_engine.validation.finding import Finding

PROJECT = "openi"


def format_finding(rank: int, finding: Finding, report: Document) -> str:
    positive_labels = [name for name, value in report.labels.items() if value == "Y"]
    fields = {
        "Reason": finding.reason,
        "Gold Y": ", ".join(positive_labels) or "none",
        "Text": " ".join(report.text.split()),
    }
    details = (textwrap.indent(textwrap.fill(f"{name}: {value}", 116), "    ") for name, value in fields.items())
    return "\n".join([f"{rank}. Report {finding.note}, score {finding.score:.2f}: {finding.action}", *details])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--offset", type=int, default=0, help="index of the first report in train.csv")
    parser.add_argument("--report-count", type=int, default=400)
    parser.add_argument("--finding-count", type=int, default=10)
    options = parser.parse_args()
    reports = formats.read(require_shared_path("corpora/openi/train.csv")).documents()
    reports = reports[options.offset : options.offset + options.report_count]
    with create_installation() as site:
        import_corpus(site, PROJECT, reports)
        findings = validate_and_list(site, PROJECT).findings
    report_by_name = {report.name: report for report in reports}
    print(f"{len(findings)} findings on {len(reports)} reports")
    for rank, finding in enumerate(findings[: options.finding_count], 1):
        print(f"\n{format_finding(rank, finding, report_by_name[finding.note])}")


if __name__ == "__main__":
    main()
