import "../charts.js";

const chart = document.querySelector("plot-chart"), day = document.querySelector("#day");
chart?.show(JSON.parse(document.querySelector("#figure").textContent));
document.querySelector("#print").addEventListener("click", () => print());
// Typing a date fires `change` at every digit, so only a date from the calendar is followed at once.
let typing = false;
day.addEventListener("keydown", () => (typing = true));
day.addEventListener("pointerdown", () => (typing = false));
day.addEventListener("change", () => typing || day.form.requestSubmit());
