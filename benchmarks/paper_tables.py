"""Prints Patrick's and Yao's tables on open data, with `clinreview experiment`.

python -m benchmarks.paper_tables [maccrobat] [ddi] [openi]
"""

import sys

from benchmarks.harness import create_installation, require_shared_path

EXPERIMENTS = {
    "maccrobat": ("zip", "--task concepts --baseline"),
    "ddi": ("zip", "--task relations --baseline"),
    "openi": ("csv", "--task labels --kind methods --folds 3"),
}


def main() -> None:
    for corpus in sys.argv[1:] or EXPERIMENTS:
        suffix, options = EXPERIMENTS[corpus]
        with create_installation() as app:
            for split in ("train", "test"):
                app.run("import", require_shared_path(f"corpora/{corpus}/{split}.{suffix}"), "--project", split)
            timing = app.run("experiment", "--project", "train", "--test-project", "test", *options.split())
        print(f"## {corpus}: {options} ({timing.cpu:.0f} CPU s)\n\n{timing.result}", flush=True)


if __name__ == "__main__":
    main()
