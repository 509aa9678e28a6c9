// Not a module: it has to run before the first paint.
{
  const root = document.documentElement;
  root.dataset.theme = localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#theme")) return;
    localStorage.theme = root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    document.dispatchEvent(new Event("theme"));
  });
}
