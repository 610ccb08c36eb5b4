"use strict";
// Works out export/formula.py's Formula for one row.
const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

// The number, null for a gap, or NaN if the text is neither.
function parsed(column, text) {
  text = text.trim();
  if (column.words.includes(text.toLowerCase())) return null;
  const bare = text.replace(column.unit, "").replace("−", "-").replace(/[\s$€£¥<>=≤≥]/g, "");
  if (/^-?[1-9]\d{0,2},\d{3}$/.test(bare)) return NaN; // thousands, or decimals?
  const found = /^([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d\d?)?)(%?)$/i.exec(bare.replace(",", "."));
  return found ? Number(found[1]) / (found[2] ? 100 : 1) : NaN;
}

function tamed(column, value) {
  if (!column.clip) return value;
  const bound = Math.min(Math.max(value, column.clip[0]), column.clip[1]);
  const beyond = (value - bound) / (column.softness || 1);
  return bound + column.softness * Math.sign(beyond) * Math.log1p(Math.abs(beyond));
}

function read(column, place) {
  const text = byId(`value-${place}`).value;
  const value = column.levels.length ? (text ? Number(text) : null) : parsed(column, text);
  const isCode = !column.levels.length && column.codes.includes(value);
  const isGap = value === null || isCode;
  let note = "";
  if (Number.isNaN(value)) note = "Write a number, such as 1200 or 1.5.";
  else if (isCode) note = "Read as a code for a gap.";
  else if (!isGap && column.span && (value < column.span[0] || value > column.span[1]))
    note = "Outside the range that the model knows.";
  byId(`note-${place}`).textContent = note;
  return { value, isGap, filled: isGap ? column.fill : tamed(column, value) };
}

function lookUp({ kind, points, heights }, { value, isGap, filled }) {
  if (kind === "line") return heights[0] * filled;
  if (kind === "gap") return heights[0] * isGap;
  if (kind === "equals") return heights[0] * (value === points[0]);
  const next = points.findIndex((point) => point > filled);
  if (next <= 0) return heights[next ? heights.length - 1 : 0];
  const share = (filled - points[next - 1]) / (points[next] - points[next - 1]);
  return heights[next - 1] + share * (heights[next] - heights[next - 1]);
}

// What each column adds to one score. A pair's part goes half to each of its columns.
function parts(summands, cells) {
  const result = cells.map(() => 0);
  for (const { sources, constant, products } of summands) {
    const product = (lookups) => lookups.reduce((p, own) => p * lookUp(own, cells[own.column]), 1);
    const part = constant + sum(products.map(product));
    for (const source of sources) result[source] += part / sources.length;
  }
  return result;
}

function percent(p) {
  if (p < 0.001) return "< 0.1%";
  return p > 0.999 ? "> 99.9%" : `${(100 * p).toFixed(1)}%`;
}

function update() {
  const cells = model.columns.map(read);
  const unread = model.columns.filter((_, place) => Number.isNaN(cells[place].value));
  const added = model.summands.map((summands) => parts(summands, cells));
  const scores = added.map((own, k) => model.baselines[k] + sum(own));
  // Of two classes, the other has the score 0.
  const rivals = scores.length > 1 ? scores : [...scores, 0];
  scores.forEach((score, k) => {
    const p = 1 / sum(rivals.map((rival) => Math.exp(rival - score)));
    byId(`p-${k}`).textContent = unread.length ? "–" : percent(p);
    byId(`p-${k}`).dataset.p = unread.length ? "" : p;
  });
  byId("problem").textContent = unread.length ? `Put ${unread[0].name} right.` : "";

  const [first, second] = [...scores.keys()].sort((a, b) => scores[b] - scores[a]);
  const against = second === undefined ? "" : ` against ${model.classes[second]}`;
  byId("reading").textContent =
    `At the right: what each value, or its being unknown, does to the odds of ` +
    `${model.classes[first]}${against}, compared with the average case.`;
  cells.forEach((_, place) => {
    const effect = added[first][place] - (against ? added[second][place] : 0);
    const shown = byId(`adds-${place}`);
    shown.textContent = unread.length ? "" : `×${Number(Math.exp(effect).toPrecision(2))}`;
    shown.className = effect > 0.05 ? "up" : effect < -0.05 ? "down" : "note";
  });
}

byId("form").addEventListener("input", update);
byId("form").addEventListener("reset", () => setTimeout(update));
byId("form").addEventListener("submit", (event) => event.preventDefault());
update();
