// The tree and the menu above it choose the same node, and the address keeps the choice.
import { toast } from "./page.js";

const on = (name, handler) => document.addEventListener(name, handler);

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

on("htmx:afterRequest", ({ detail: { successful, elt } }) => successful && elt.dataset.done && toast(elt.dataset.done, "good"));
