// Small things that every page's scripts need.
export const csrfHeader = { "X-CSRFToken": document.querySelector("meta[name=csrf-token]").content };

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function toast(text, tone = "bad") {
  const notice = element("p", { className: `notice ${tone}` }, text);
  const toasts = document.querySelector("#toasts");
  toasts.append(notice);
  // Shown afresh, so that it lies above any dialog that has been opened since.
  toasts.hidePopover();
  toasts.showPopover();
  setTimeout(() => notice.remove(), 9000);
}

/** Scrolls to an error, if there is one and it is off the screen. */
export function reveal(error) {
  const box = error?.getBoundingClientRect();
  if (box && (box.top < 0 || box.bottom > innerHeight)) error.scrollIntoView({ block: "center" });
}

/** The sentence to show for a failed request. */
export function complaint(status, type, body) {
  if (status === 401) return "You are signed out, so nothing was saved.";
  if (type?.startsWith("text/plain")) return body;
  const detail = type?.startsWith("application/json") && JSON.parse(body).detail;
  if (typeof detail === "string") return detail;
  return { 0: "Surveil cannot be reached.", 403: "Your role does not allow this.", 404: "That no longer exists." }[status] ?? "Something went wrong. Try again.";
}

/** Like fetch, but a failure throws an error whose message is fit to show. */
export async function request(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { ...csrfHeader, ...options.headers } }).catch(() => null);
  if (response?.ok) return response;
  const status = response?.status ?? 0;
  throw Object.assign(new Error(complaint(status, response?.headers.get("Content-Type"), await response?.text())), { status });
}

/** Runs at once and then at most once in each interval, never losing the last call. */
export function throttled(action, milliseconds) {
  let timer, again;
  const run = () => {
    if (timer) return void (again = true);
    again = false;
    timer = setTimeout(() => { timer = null; if (again) run(); }, milliseconds);
    action();
  };
  return run;
}

export const siteTime = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium", timeZone: document.documentElement.dataset.timeZone });
