"""Helpers that operate the note editor with real mouse and keyboard events."""

from playwright.sync_api import expect

from tests.support.projects import get_note_id

# Finds the rendered box of some words through the DOM, independently of the editor's layout code.
_WORDS_BOX_SCRIPT = """([words, nth]) => {
    for (const line of document.querySelectorAll("[data-line]")) {
        for (let offset = -1; (offset = line.textContent.indexOf(words, offset + 1)) >= 0; ) {
            if (nth--) continue;
            const range = new Range();
            range.setStart(line.firstChild, offset);
            range.setEnd(line.firstChild, offset + words.length);
            const { left, right, top, bottom } = range.getBoundingClientRect();
            return { left, right, y: (top + bottom) / 2 };
        }
    }
}"""


def open_editor(visit, project, name="note", query="", **options):
    page = visit(project, f"notes/{get_note_id(project, name)}/{query}", **options)
    page.wait_for_selector("[data-line]", state="attached")
    return page


def get_words_box(page, words, occurrence_index=0):
    return page.evaluate(_WORDS_BOX_SCRIPT, [words, occurrence_index])


def click_words(page, words, occurrence_index=0):
    box = get_words_box(page, words, occurrence_index)
    page.mouse.click((box["left"] + box["right"]) / 2, box["y"])


def drag_mouse(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def select_words(page, first_words, last_words=None):
    start, end = get_words_box(page, first_words), get_words_box(page, last_words or first_words)
    drag_mouse(page, (start["left"] + 1, start["y"]), (end["right"] - 1, end["y"]))


def get_center_point(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def wait_until_saved(page):
    """Wait until the server has saved all edits made in the editor on `page`."""
    page.wait_for_selector(".editor[aria-busy=false]")
    expect(page.locator(".save-state")).to_have_text("Saved")


def get_underlined_texts(page, span_id):
    """Return the text rendered above each underline of the span `span_id`."""
    return page.locator(f"[data-span={span_id}] .bar").evaluate_all("""(bars) => bars.map((bar) => {
        const { left, right, top } = bar.getBoundingClientRect();
        const line = [...document.querySelectorAll("[data-line]")].findLast((l) => l.getBoundingClientRect().top < top);
        const [from, to] = [left, right].map((x) => {
            const y = line.getBoundingClientRect().top + parseFloat(line.style.paddingTop) + 10;
            return document.caretPositionFromPoint(x, y).offset;
        });
        return line.textContent.slice(from, to);
    })""")
