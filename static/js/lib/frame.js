// Handles the theme, drop-down menus and server-rendered forms. Loaded as a blocking script, so that the first paint
// uses the theme.

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";

document.addEventListener("DOMContentLoaded", () => {
  const autoSubmitForm = document.querySelector("form[data-auto-submit]");
  if (autoSubmitForm instanceof HTMLFormElement) autoSubmitForm.requestSubmit();

  const themeSelect = document.getElementById("theme");
  if (!(themeSelect instanceof HTMLSelectElement)) return;
  themeSelect.value = document.documentElement.dataset.theme;
  themeSelect.addEventListener("change", () => {
    document.documentElement.dataset.theme = themeSelect.value;
    localStorage.setItem("theme", themeSelect.value);
  });
});

// A sign-in in another tab rotates the CSRF cookie, which invalidates the token that this page was rendered with.
document.addEventListener("formdata", ({ formData }) => {
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
  if (token && formData.has("csrfmiddlewaretoken")) formData.set("csrfmiddlewaretoken", token);
});

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(target) || target.closest("button")) menu.removeAttribute("open");
  }
});

document.addEventListener("focusin", ({ target }) => {
  const menu = document.querySelector(".topbar details.menu[open]");
  if (menu && target instanceof Node && !menu.contains(target)) menu.removeAttribute("open");
});

document.addEventListener("keydown", (event) => {
  const menu = event.key === "Escape" && document.querySelector("details.menu[open]");
  if (!menu) return;
  event.preventDefault();
  menu.removeAttribute("open");
  menu.querySelector("summary").focus();
});
