"""Times the operations that train on gold. Their cost depends on the annotated note count, set by `--annotated`."""

from benchmarks.scale.runner import ScenarioRunner


def measure_train(runner: ScenarioRunner) -> None:
    runner.time_command("train", "--project", runner.project)


def measure_validate(runner: ScenarioRunner) -> None:
    runner.time_command("validate --quick", "--project", runner.project)
    runner.time_command("validate", "--project", runner.project)


def measure_models(runner: ScenarioRunner) -> None:
    runner.time_job("train/", {})
    runner.parameters["model"] = runner.call("GET", "models/")[0]["id"]
    runner.time_get("models/{model}/download/")
    runner.time_request("POST", "models/{model}/activate/")
    runner.time_job("validate/", {})
    runner.time_job("drill/")
    runner.time_job("labels/compare/")


def measure_networks(runner: ScenarioRunner) -> None:
    runner.time_job("labels/repeat-cnn/", {"runs": 2})


def measure_experiment(runner: ScenarioRunner) -> None:
    runner.time_command("experiment --folds 2", "--project", runner.project, "--task", "concepts")


def measure_experiments(runner: ScenarioRunner) -> None:
    design = {"settings": {"concepts": {}}, "folds": 2, "baseline": True}
    runner.time_request("POST", "experiments/estimate/", {"design": design})
    runner.parameters["experiment"] = runner.time_job("experiments/", {"design": design})["experiment"]
    runs = runner.time_get("experiments/{experiment}/")["runs"]
    runner.parameters |= {"table": 0, "run": runs[0]["id"], "other": runs[-1]["id"]}
    runner.time_get(
        "experiments/{experiment}/tables/{table}/", "bootstrap/?first=run:{run}&second=run:{other}&task=concepts"
    )
    runner.time_job("runs/{run}/promote/")
    runner.time_job("experiments/{experiment}/repeat/")
    runner.time_request("DELETE", "experiments/{experiment}/")
