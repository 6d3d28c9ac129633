import { html, useId, useLayoutEffect, useRef, useState } from "./preact.js";
import { TERMS } from "./terms.js";

const VIEWPORT_MARGIN_PX = 8;
const GAP_PX = 4; // the tooltip's `::before` covers it, so that the pointer can move onto the tooltip

/**
 * Render a technical term, which shows its definition on hover, focus or touch until Escape is pressed.
 * `name` is a key of `TERMS`; a term that only one page uses passes its `definition` instead. `children` replace the
 * term's name. It can be in a heading, a table header or a label, but not in a button or a link.
 */
export function Term({ name = "", definition = TERMS[name][1], children = TERMS[name][0] }) {
  const [isOpen, setIsOpen] = useState(false);
  const id = useId();
  const [showDefinition, hideDefinition] = [() => setIsOpen(true), () => setIsOpen(false)];
  return html`<span class="term" tabindex="0" aria-describedby=${isOpen ? id : null} onFocus=${showDefinition} onBlur=${hideDefinition}
    onMouseEnter=${showDefinition} onMouseLeave=${hideDefinition}>${children}${isOpen && html`<${Tooltip} id=${id} text=${definition} onClose=${hideDefinition} />`}</span>`;
}

/** Render the heading of a numeric column for each of the term keys `names`. */
export function TermHeadings({ names }) {
  return names.map((name) => html`<th class="num"><${Term} name=${name} /></th>`);
}

/** Render `text` in the top layer, below its parent element, or above it if the viewport has no space below. */
function Tooltip({ id, text, onClose }) {
  const tooltip = useRef();
  useLayoutEffect(() => {
    const element = tooltip.current;
    function updatePosition() {
      const { left, top, bottom } = element.parentElement.getBoundingClientRect();
      const maxLeft = document.documentElement.clientWidth - element.offsetWidth - VIEWPORT_MARGIN_PX;
      element.style.left = `${Math.max(VIEWPORT_MARGIN_PX, Math.min(left, maxLeft))}px`;
      element.style.top = `${bottom + element.offsetHeight > innerHeight ? top - element.offsetHeight - GAP_PX : bottom + GAP_PX}px`;
    }
    function handleKeyDown(event) {
      if (event.key !== "Escape") return;
      event.preventDefault();
      onClose();
    }
    element.showPopover();
    updatePosition();
    const controller = new AbortController();
    addEventListener("scroll", updatePosition, { capture: true, signal: controller.signal });
    addEventListener("keydown", handleKeyDown, { capture: true, signal: controller.signal });
    return () => controller.abort();
  }, []);
  return html`<span ref=${tooltip} id=${id} class="definition" role="tooltip" popover="manual">${text}</span>`;
}
