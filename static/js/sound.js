// The wall's alarm sound. Browsers keep a page silent until it has been clicked, and the wall says so.
let audio;

/** Ties the button with this id to a choice that this browser remembers. Returns the way to read it. */
export function remembered(id, initially, apply) {
  const button = document.getElementById(id), key = `wall-${id}`;
  let on = JSON.parse(localStorage.getItem(key) ?? initially);
  button?.setAttribute("aria-pressed", on);
  button?.addEventListener("click", () => {
    localStorage.setItem(key, (button.ariaPressed = on = !on));
    apply(on);
  });
  return () => on;
}

const isWanted = remembered("sound", false, () => { prepare(); chime(); });

function prepare() {
  if (isWanted()) {
    audio ??= Object.assign(new AudioContext(), { onstatechange: sayIfBlocked });
    audio.resume();
  }
  setTimeout(sayIfBlocked, 300); // starting takes a moment even where it is allowed
}

function sayIfBlocked() {
  document.querySelector("#sound-blocked")?.toggleAttribute("hidden", !isWanted() || audio.state === "running");
}

export function chime() {
  // Notes that were queued while sound was blocked would all play at the first click.
  if (!isWanted() || !(audio.state === "running" || navigator.userActivation.isActive)) return;
  [880, 660, 880].forEach((frequency, n) => {
    const start = audio.currentTime + n * 0.18;
    const note = new OscillatorNode(audio, { frequency }), volume = new GainNode(audio, { gain: 0.3 });
    volume.gain.setTargetAtTime(0, start + 0.08, 0.03);
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(start + 0.3);
  });
}

for (const gesture of ["click", "keydown"]) document.addEventListener(gesture, prepare);
prepare();
