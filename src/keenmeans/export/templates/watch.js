// Plays back rounds that Python ran. Places are percentages of the chart, from the bottom left.
const { dots, colours, inks, rise, runs } = JSON.parse(document.getElementById("data").textContent);
const ASSIGN = 0, MOVE = 1;
const PAUSE = 900, GLIDE = 500, MOST_SPOKES = 60; // two times in milliseconds, and a count of dots
const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;

// The start, then both halves of each round. The longest run has every round that the others have.
const longest = runs.reduce((a, b) => (b.rounds.length > a.rounds.length ? b : a));
const lastStep = 2 * longest.rounds.length;
const inertias = runs.flatMap((run) => run.rounds.flatMap((round) => round.inertias));
const highest = Math.max(...inertias), lowest = Math.min(...inertias);

const figure = (count) => count?.toLocaleString("en") ?? "–";
const pair = ([x, y]) => `${x},${100 - y}`;
const labelsOf = (round) => Uint8Array.from(atob(round.labels), (letter) => letter.charCodeAt(0));

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function add(parent, tag, attributes = {}) {
  return parent.appendChild(set(document.createElementNS(parent.namespaceURI, tag), attributes));
}

/** The part of the chart nearest to one centre: its rectangle, cut halfway to each other centre. */
function region(centres, own) {
  const distance = ([x, y], [a, b]) => (x - a) ** 2 + (rise * (y - b)) ** 2;
  let corners = [[0, 0], [100, 0], [100, 100], [0, 100]];
  centres.forEach((other, index) => {
    if (index < own && distance(other, centres[own]) === 0) corners = []; // ties go to the first
    const excess = (point) => distance(point, centres[own]) - distance(point, other);
    corners = corners.flatMap((from, place) => {
      const to = corners[(place + 1) % corners.length], a = excess(from), b = excess(to);
      const kept = a <= 0 ? [from] : [];
      if (a <= 0 === b <= 0) return kept;
      return [...kept, from.map((value, axis) => value + ((to[axis] - value) * a) / (a - b))];
    });
  });
  return corners;
}

/** A heading and a sentence for one half of a round. */
function describe(round, half, isLast) {
  if (!round) return ["Before round 1", "The centres are in place. No row has a cluster yet."];
  const heading = `Round ${round.number}: ${half === ASSIGN ? "assign" : "move"}`;
  if (half === MOVE) {
    if (round.settled) return [`Round ${round.number}: settled`, "Every centre is already at the average of its rows, so nothing more can change."];
    return [heading, `Each centre moves to the average of its rows.${isLast ? " The run was stopped here." : ""}`];
  }
  const jump = round.jumped.length ? `No row was nearest to centre ${round.jumped.join(" or ")}, so it jumps to a far row. ` : "";
  if (round.number === 1) return [heading, `${jump}Each row joins its nearest centre.`];
  if (round.moved === 0) return [heading, "Every row is already with its nearest centre."];
  return [heading, `${jump}${figure(round.moved)} ${round.moved === 1 ? "row switches" : "rows switch"} to a nearer centre.`];
}

/** Build one run's chart, and return the function that shows it at a step. */
function panel(run, section) {
  const find = (name) => section.querySelector(`.${name}`);
  const radius = dots.length <= MOST_SPOKES ? 5 : dots.length <= 300 ? 3.5 : 2.5;
  const circles = dots.map(([x, y]) => add(find("dots"), "circle", { cx: `${x}%`, cy: `${100 - y}%`, r: radius }));
  const regions = rise === null ? [] : colours.map((fill) => add(find("regions"), "polygon", { fill }));
  const spokes = dots.length > MOST_SPOKES ? [] : dots.map(() => add(find("spokes"), "polyline"));
  find("centres").classList.toggle("rings", spokes.length > 0); // which hide no dot
  const markers = colours.map((colour, cluster) => {
    const marker = add(find("centres"), "svg");
    add(marker, "circle", { r: 10, class: "edge" });
    add(marker, "circle", { r: 10, fill: colour, stroke: colour });
    add(marker, "text", { fill: inks[cluster] }).textContent = cluster;
    return marker;
  });
  const places = [run.start, ...run.rounds.flatMap((round) => round.centres)]; // one for each step
  const curve = run.rounds.flatMap((round) => round.inertias).map((inertia, index) => [
    (100 * index) / (lastStep - 1),
    (100 * (inertia - lowest)) / (highest - lowest || 1),
  ]);
  set(find("whole"), { points: curve.map(pair).join(" ") });
  let shown, frame;

  function drawCentres(centres, trail, labels) {
    centres.forEach(([x, y], cluster) => set(markers[cluster], { x: `${x}%`, y: `${100 - y}%` }));
    const d = centres.map((centre, cluster) => `M${[...trail.map((each) => each[cluster]), centre].map(pair).join(" ")}`).join("");
    for (const name of ["halo", "trails"]) set(find(name), { d });
    spokes.forEach((spoke, dot) => {
      const end = labels && centres[labels[dot]];
      set(spoke, { points: end ? `${pair(dots[dot])} ${pair(end)}` : "", stroke: end ? colours[labels[dot]] : "none" });
    });
  }

  function glide(step, labels, time) {
    const began = performance.now(), trail = places.slice(0, step);
    cancelAnimationFrame(frame);
    (function draw() {
      const done = time ? Math.min((performance.now() - began) / time, 1) : 1;
      const left = 1 - done * done * (3 - 2 * done), from = trail.at(-1) ?? run.start;
      drawCentres(places[step].map((to, cluster) => to.map((value, axis) => value + (from[cluster][axis] - value) * left)), trail, labels);
      if (done < 1) frame = requestAnimationFrame(draw);
    })();
  }

  return (wanted) => {
    const step = Math.min(wanted, places.length - 1); // A run that has ended waits for the other.
    if (step === shown) return;
    const index = Math.ceil(step / 2) - 1, half = step % 2 ? ASSIGN : MOVE;
    const round = run.rounds[index], previous = run.rounds[index - 1];
    const labels = round && labelsOf(round);
    const before = half === ASSIGN && previous?.number === round.number - 1 ? labelsOf(previous) : labels;
    circles.forEach((circle, dot) => {
      set(circle, { fill: round ? colours[labels[dot]] : "#8b94a1", class: round && before[dot] !== labels[dot] ? "changed" : "" });
    });
    regions.forEach((polygon, cluster) => {
      set(polygon, { points: round ? region(round.centres[ASSIGN], cluster).map(pair).join(" ") : "" });
    });
    glide(step, labels, step === shown + 1 && !isCalm ? GLIDE : 0);
    [find("stage").textContent, find("story").textContent] = describe(round, half, step === places.length - 1);
    find("inertia").textContent = round?.figures[half] ?? "–";
    find("moved").textContent = figure(round?.moved);
    section.querySelectorAll(".size").forEach((size, cluster) => (size.textContent = figure(round?.sizes[cluster])));
    const [x, y] = curve[Math.max(step - 1, 0)];
    set(find("past"), { points: curve.slice(0, step).map(pair).join(" ") });
    set(find("curve > circle"), { cx: `${x}%`, cy: `${100 - y}%`, opacity: step ? 1 : 0 });
    shown = step;
  };
}

const panels = [...document.querySelectorAll(".run")].map((section, index) => panel(runs[index], section));
const control = (id) => document.getElementById(id);
let step = 0, timer = null;

function show(wanted, goOn = false) {
  step = Math.max(0, Math.min(wanted, lastStep));
  for (const showPanel of panels) showPanel(step);
  clearTimeout(timer);
  // Late rounds change little, and there may be hundreds, so they play faster.
  timer = goOn && step < lastStep ? setTimeout(() => show(step + 1, true), Math.max(PAUSE * Math.min(1, 8 / step), 80)) : null;
  control("play").textContent = timer ? "Pause" : "Play";
  control("slider").value = step;
  // Not `disabled`, which would take the focus from someone who steps by keyboard.
  for (const id of ["first", "back"]) control(id).ariaDisabled = step === 0;
  for (const id of ["next", "last"]) control(id).ariaDisabled = step === lastStep;
}

const actions = {
  first: () => show(0),
  back: () => show(step - 1),
  play: () => (timer ? show(step) : show(step === lastStep ? 0 : step + 1, true)),
  next: () => show(step + 1),
  last: () => show(lastStep),
};
const KEYS = { Home: "first", ArrowLeft: "back", " ": "play", ArrowRight: "next", End: "last" };

for (const [id, action] of Object.entries(actions)) control(id).addEventListener("click", action);
control("slider").max = lastStep;
control("slider").addEventListener("input", (event) => show(event.target.valueAsNumber));
document.addEventListener("keydown", (event) => {
  const isTaken = event.altKey || event.ctrlKey || event.metaKey || (event.key === " " && event.target.matches("button"));
  if (!KEYS[event.key] || isTaken) return;
  event.preventDefault();
  actions[KEYS[event.key]]();
});
show(0);
