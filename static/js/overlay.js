// Drawing tracks over a picture.
export const trackColour = (id) => `hsl(${(id * 137.5) % 360} 90% 68%)`;

/** Sizes a canvas to its place on the screen, clears it, and returns its context. */
export function fitted(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, width, height);
  return context;
}

// A learned class's name often begins with its usual label, which would repeat or contradict the track's own.
const SUBJECT = /^(People|Bicycles|Motorcycles|Cars|Trucks|Buses|Animals|Vehicles), /;

/** Each track has an id, a box, a trail of [x, y], and perhaps a name (Person) and a label (its class); coordinates run from 0 to 1. */
export function drawMovers(context, active_tracks) {
  const { width, height } = context.canvas;
  const roomy = width / devicePixelRatio >= 500, unit = devicePixelRatio * (roomy ? 1 : 0.75);
  Object.assign(context, { lineWidth: 2 * unit, lineJoin: "round", font: `600 ${11 * unit}px Inter, sans-serif`, textBaseline: "middle" });
  for (const { id, box: [left, top, w, h], trail, name, label } of active_tracks) {
    context.strokeStyle = context.fillStyle = trackColour(id);
    context.beginPath();
    for (const [x, y] of trail) context.lineTo(x * width, y * height);
    context.stroke();
    context.strokeRect(left * width, top * height, w * width, h * height);
    const text = [name, roomy && (name ? label?.replace(SUBJECT, "") : label)].filter(Boolean).join(" · ") || String(id), tall = 15 * unit, wide = context.measureText(text).width + 8 * unit;
    const x = Math.min(left * width - unit, width - wide), y = Math.max(top * height - tall, 0);
    context.fillRect(x, y, wide, tall);
    context.fillStyle = "#000";
    context.fillText(text, x + 4 * unit, y + tall / 2 + unit / 2);
  }
}
