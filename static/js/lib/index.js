// Re-exports the shared modules. Their styles are in css/base.css, controls.css and components.css.

export * from "./api.js";
export * from "./attributes.js";
export * from "./chip.js";
export * from "./dialog.js";
export * from "./format.js";
export * from "./job.js";
export * from "./keys.js";
export * from "./load.js";
export * from "./names.js";
export * from "./offsets.js";
export * from "./page.js";
export * from "./pager.js";
export * from "./picker.js";
export * from "./plot.js";
export * from "./preact.js";
export * from "./snippet.js";
export * from "./tasks.js";
export * from "./term.js";
export * from "./toast.js";
export * from "./unsaved.js";
