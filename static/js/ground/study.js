// A traffic study's report, and the correction of its tracks' labels.
import "./period.js";
import { toast } from "../page.js";
import { embedded, sendJson } from "./drawing.js";
import { drawLines } from "./junction.js";

for (const picture of document.querySelectorAll("#junction")) drawLines(picture, embedded("lines").filter(({ is_arm }) => is_arm));
document.querySelector("#print")?.addEventListener("click", () => print());
// Back shows the browser's copy of the report, which is from before a label was corrected.
addEventListener("pageshow", ({ persisted }) => {
  if (document.querySelector(".study") && (persisted || performance.getEntriesByType("navigation")[0].type === "back_forward")) location.reload();
});

for (const select of document.querySelectorAll("[data-relabel]")) {
  let saved = select.value;
  select.onchange = async () => {
    try {
      saved = (await (await sendJson(select.dataset.relabel, "PATCH", { label: select.value })).json()).label;
      toast(`It now counts as ${saved}.`, "good");
    } catch (error) {
      select.value = saved;
      toast(error.message);
    }
  };
}
