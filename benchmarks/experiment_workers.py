"""Times a 10-fold cross-validation of concepts on MACCROBAT with one worker and with two. Needs two idle cores."""

from benchmarks.harness import Installation, create_installation, measure_time, print_table, require_shared_path
from benchmarks.serving import run_server


def cross_validate(app: Installation, workers: int) -> tuple[float, float]:
    """Run the cross-validation with `workers` workers, and return its wall time and F1."""
    with run_server(app, workers) as server:
        server.sign_in("cases")
        path, design = "projects/cases/experiments/", {"settings": {"concepts": {}}, "folds": 10}
        run = measure_time(
            lambda: server.wait_for_result(server.call("POST", path, json={"design": design}).json()["job"])
        )
        return run.wall, server.call("GET", f"{path}{run.result['experiment']}/").json()["runs"][0]["f1"]


def main() -> None:
    with create_installation() as app:
        app.run("import", require_shared_path("corpora/maccrobat/train.zip"), "--project", "cases")
        app.run("lexicon", "suggest", stdin="warm\n")  # builds the built-in lexicon, if this machine has not yet
        runs = {workers: cross_validate(app, workers) for workers in (1, 2)}
    rows = [(workers, wall, runs[1][0] / wall, f"{f1:.6f}") for workers, (wall, f1) in runs.items()]
    print_table(("workers", "wall s", "speed-up", "F1"), rows)


if __name__ == "__main__":
    main()
