// What every form does: it asks first if it has `data-confirm`, is sent once, and shows its errors.
import { reveal } from "./page.js";

const ERRORS = ".errorlist:not(:empty), .notice.bad[role=alert]";
const RESEND_AFTER = 10_000; // ms; the user may have stopped the navigation
let sent = new WeakMap();

// By the second click of a double click, another button may have taken the first one's place.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button && ((button.type === "submit" && button.form) || button.matches("[hx-post]"))) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

document.addEventListener("submit", (event) => {
  const form = event.target, question = form.dataset.confirm;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (Date.now() - sent.get(form) < RESEND_AFTER || (question && !confirm(question))) event.preventDefault();
  else sent.set(form, Date.now());
});
addEventListener("pageshow", () => (sent = new WeakMap()));

document.addEventListener("htmx:afterSettle", ({ target, detail }) => detail.requestConfig?.verb === "post" && reveal(target.querySelector(ERRORS)));
document.querySelector("[aria-invalid=true]")?.focus();
reveal(document.querySelector(ERRORS));
