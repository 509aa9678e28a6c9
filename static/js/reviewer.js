// Saves the desk's reviews one at a time, asks for their notes, and offers to undo the last.
// A target is what the user saw when they acted: { ids or matching, seen, name, bulk }.
import { request, toast } from "./page.js";

const ASKS = { confirm: "Confirm", dismiss: "Dismiss", note: "Add a note to" };
const DONE = { acknowledge: "acknowledged", confirm: "confirmed", dismiss: "dismissed", accept: "taken into the background", reopen: "reopened", raise: "raised to an alarm", note: "noted", undo: "undone" };
const MAX_IDS = 1000; // in one request

export const counted = (count) => (count === 1 ? "1 alarm" : `${count.toLocaleString("en")} alarms`);
const post = async (url, body) => (await request(url, { method: "POST", body: JSON.stringify(body) })).json();

export class Reviewer {
  pending = 0;
  saves = Promise.resolve();

  constructor(desk) {
    this.desk = desk;
    this.dialog = desk.querySelector("#noting");
    this.bar = desk.querySelector("#last-review");
    this.bar.querySelector("#undo").onclick = () => this.undo();
    this.bar.querySelector("#note-last").onclick = () => this.review("note", this.last);
    this.bar.querySelector("#hide-last").onclick = () => (this.bar.hidden = true);
  }

  get busy() { return this.pending > 0; }

  review(action, target, withNote) {
    this.target = target;
    if (withNote || action === "note" || action === "dismiss") this.ask(action, target);
    else this.save(action, target).catch((error) => toast(error.message));
  }

  undo() {
    if (this.last && !this.busy) this.review("undo", this.last);
  }

  /** The dialog stays open, with its text, until the review is saved. */
  ask(action, target) {
    const { dialog } = this, form = dialog.querySelector("form"), { note } = form.elements;
    const button = form.querySelector(".primary"), alert = form.querySelector("[role=alert]");
    form.querySelector("h2").textContent = `${ASKS[action]} ${target.name}`;
    [button.textContent, alert.textContent] = [action === "note" ? "Save" : ASKS[action], ""];
    Object.assign(note, { value: "", required: action === "note", placeholder: action === "note" ? "" : "Optional" });
    form.onsubmit = async (event) => {
      if (event.submitter !== button) return;
      event.preventDefault();
      button.disabled = true;
      await this.save(action, target, note.value, () => dialog.close()).catch((error) => (alert.textContent = error.message));
      button.disabled = false;
    };
    dialog.showModal();
  }

  save(action, target, note = "", whenStored = () => {}) {
    this.pending++;
    this.desk.saving(action);
    const saving = this.saves.then(async () => {
      const ids = await this.send(action, target, note);
      whenStored();
      this.offerUndo(action, target, ids);
      await this.desk.saved(action, target);
    });
    this.saves = saving.catch(() => {}).finally(() => this.pending--);
    return saving;
  }

  async send(action, target, note) {
    const seen = action === "undo" || action === "note" ? null : target.seen;
    if (target.bulk) return this.sendInBulk(action, target, { action, note, seen });
    try {
      await post(`/api/alarms/${target.ids[0]}/reviews`, { action, note, seen });
      return target.ids;
    } catch (error) {
      // The user is told of a colleague's verdict, so that a second try may overrule it.
      await this.desk.updatePanel();
      if (error.status === 409 && this.desk.shown === target.ids[0]) target.seen = this.desk.summary.seen;
      throw error;
    }
  }

  async sendInBulk(action, { ids, matching }, body) {
    const chosen = matching ? [{ matching }] : Array.from({ length: Math.ceil(ids.length / MAX_IDS) }, (_, n) => ({ ids: ids.slice(n * MAX_IDS, (n + 1) * MAX_IDS) }));
    const replies = await Promise.all(chosen.map((which) => post("/api/alarms/reviews", { ...body, ...which })));
    const total = (name) => replies.reduce((sum, reply) => sum + (reply[name] ?? 0), 0);
    toast(`${counted(total("reviewed"))} ${DONE[action]}.`, "good");
    if (total("conflicts")) toast(`${counted(total("conflicts"))} kept the verdict that a colleague gave in the meantime.`, "warn");
    return replies.flatMap((reply) => reply.ids ?? []);
  }

  offerUndo(action, target, ids) {
    if (action === "note") return;
    const name = target.bulk ? counted(ids.length) : target.name;
    this.last = action === "undo" || !ids.length ? null : { ids, name, bulk: target.bulk };
    this.bar.hidden = !this.last;
    this.bar.querySelector("span").textContent = `${name}: ${DONE[action]}.`;
  }
}
