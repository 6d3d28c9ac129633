import subprocess
from pathlib import Path

import pytest
from django.conf import settings

from clinreview.web.bundles import build_bundle

MODULES = {
    "js/main.js": """import greet, { first, second as other } from "./lib/index.js";
import {
  Counter,
  url,
} from "./lib/counter.js";
console.log(greet(), first, other, Counter.count, url, globalThis.isLateLoaded);
import("./late.js").then(({ count }) => console.log(count, globalThis.isLateLoaded));
""",
    "js/lib/index.js": """export * from "./minified.js";
export { Counter as second } from "./minified.js";
export default () => "export default";
""",
    "js/lib/minified.js": 'import{Counter as $}from"./counter.js";var n=++$.count;export{n as first,n as Counter};',
    "js/lib/counter.js": "export class Counter {\n  static count = 0;\n}\nexport const url = import.meta.url;\n",
    "js/late.js": """import { first } from "./lib/index.js";
globalThis.isLateLoaded = true;
export const count = first;
""",
}


def run_node(script, *options):
    command = ["node", "--input-type=module", *options]
    return subprocess.run(command, input=script, capture_output=True, text=True, check=True).stdout


def test_each_module_runs_once_and_a_dynamic_import_runs_late(tmp_path):
    for path, source in MODULES.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(source)
    script = 'const location = { origin: "http://site" };\n' + build_bundle(tmp_path, "js/main.js", "/static/")
    assert run_node(script).splitlines() == [
        "export default 1 1 1 http://site/static/js/lib/counter.js undefined",
        "1 true",
    ]


def test_strings_and_comments_that_resemble_module_syntax_are_unchanged(tmp_path):
    text = 'é\nexport const a = import.meta.url;\nimport { b } from "./b.js";'
    (tmp_path / "text.js").write_text(f'// import("./c.js")\nexport const first = `{text}`, /* , */ second = 2;\n')
    (tmp_path / "main.js").write_text("import { first, /* as */ second } from './text.js'\nconsole.log(first, second)")
    assert run_node(build_bundle(tmp_path, "main.js", "/static/")) == f"{text} 2\n"


@pytest.mark.parametrize(
    "statement",
    [
        "export let count = 0;",
        "export const { a } = {};",
        "export default function run() {}",
        'import * as all from "./a.js";',
        'import { h } from "preact";',
        "import(name);",
    ],
)
def test_unsupported_syntax_is_an_error(tmp_path, statement):
    (tmp_path / "main.js").write_text(f"\n{statement}\n")
    with pytest.raises(ValueError, match=r"main\.js:2 cannot be bundled: '.+' is not supported"):
        build_bundle(tmp_path, "main.js", "/static/")


def test_every_module_of_the_application_can_be_bundled(tmp_path):
    static_directory = Path(settings.STATICFILES_DIRS[0])
    (tmp_path / "js").symlink_to(static_directory / "js")
    (tmp_path / "vendor").symlink_to(static_directory / "vendor")
    paths = [path.relative_to(static_directory) for path in static_directory.glob("js/**/*.js")]
    (tmp_path / "all.js").write_text("".join(f'import("./{path}");\n' for path in paths))
    assert run_node(build_bundle(tmp_path, "all.js", "/static/"), "--check") == ""


def test_the_view_serves_only_modules_and_lets_browsers_cache_them(client):
    response = client.get("/bundle/", {"entry": "js/pages/projects.js"})
    assert (response.status_code, response["Content-Type"]) == (200, "text/javascript; charset=utf-8")
    assert "immutable" in response["Cache-Control"]
    assert "Cookie" not in response["Vary"]
    for entry in ("", "css/base.css", "js/../../manage.py", "js/lib/../pages/projects.js"):
        assert client.get("/bundle/", {"entry": entry}).status_code == 404
