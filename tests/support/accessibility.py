"""Runs axe-core, which `npm ci` installs, on a page in both themes."""

from tests.support.shared import ROOT

# The theme changes only colours, so the dark theme needs only the rules that measure them.
OPTIONS_BY_THEME = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
_AXE_SCRIPT = """options => axe.run({...options, resultTypes: ["violations"]})
    .then(({violations}) => violations.map(({id, nodes}) => `${id}: ${nodes[0].html.slice(0, 160)}`))"""


def find_accessibility_violations(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text() + ";0")
    violations = []
    for theme, options in OPTIONS_BY_THEME.items():
        page.emulate_media(color_scheme=theme)
        violations += [f"{theme} {violation}" for violation in page.evaluate(_AXE_SCRIPT, options)]
    return violations
