// The tree and the menu above it choose the same node, and the address keeps the choice.
const on = (name, handler, options) => document.addEventListener(name, handler, options);

on("pick", ({ target, detail }) => {
  if (target.id !== "tree") return;
  const menu = document.querySelector("#choice select");
  menu.value = detail.customdata;
  menu.dispatchEvent(new Event("change", { bubbles: true }));
});

on("change", ({ target: { form } }) => {
  if (form?.id !== "choice") return;
  const query = `?${new URLSearchParams(new FormData(form))}`;
  const tree = document.querySelector("#tree");
  tree.setAttribute("src", tree.getAttribute("src").split("?")[0] + query);
  history.replaceState(null, "", query);
});

// The matrix is large, so it loads when it is first opened.
on("toggle", ({ target }) => {
  const chart = target.querySelector("plot-chart[data-src]:not([src])");
  chart?.setAttribute("src", chart.dataset.src);
}, { capture: true });
