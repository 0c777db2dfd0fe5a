// The data, and each answer at a cursor. A cursor counts the rows that have been read.

function parse(text) {
  // A double cannot hold every 64-bit integer, or tell 1.0 from 1, so such numbers keep their text.
  const exact = (_, value, context) =>
    typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;
  // A reviver makes parsing several times slower, so it is used only where it may be needed.
  return JSON.parse(text, /[:,[]-?(\d{16}|\d+[.eE])/.test(text) ? exact : undefined);
}

const data = parse(document.getElementById("data").textContent);
const last = data.rows.length;

function row(cursor) {
  const [position, line, time, kind, version, text] = data.rows[cursor - 1];
  return { position, line, time, kind, version, text };
}

const positionAt = (cursor) => (cursor ? data.rows[cursor - 1][0] : data.start);

/** The last index below `length` that passes `test`, or 0. */
function bisect(length, test) {
  let [low, high] = [0, length];
  while (low + 1 < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/** The last cursor whose position is at most `position`, or 0. */
const cursorAt = (position) => bisect(last + 1, (cursor) => positionAt(cursor) <= position);

/** The gaps on this page, by the cursor that they follow. Earlier gaps are only counted. */
const gaps = new Map(data.gaps.filter((gap) => gap.after >= data.start).map((gap) => [cursorAt(gap.after), gap]));

const isScalar = (value) => value === null || typeof value !== "object" || JSON.isRawJSON?.(value);

/** A deep copy. `structuredClone` would turn a number that kept its text into an object. */
function copy(value) {
  if (isScalar(value)) return value;
  if (Array.isArray(value)) return value.map(copy);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item)]));
}

/** Applies an edit, or undoes it when `from` is "new" and `to` is "old". */
function patch(root, edit, from, to) {
  const path = ["answer", ...edit.path];
  const key = path.pop();
  const parent = path.reduce((value, step) => value[step], root);
  // Plain assignment would take a key named `__proto__` for the prototype.
  const set = (value) => Object.defineProperty(parent, key, { value, writable: true, enumerable: true, configurable: true });
  // Later edits change the answer in place, so it must share nothing with this one.
  const value = copy(edit[to]);
  if ("appended" in edit) set(to === "new" ? parent[key] + edit.appended : parent[key].slice(0, -edit.appended.length));
  else if (from in edit && to in edit) set(value);
  else if (Array.isArray(parent)) to in edit ? parent.splice(key, 0, value) : parent.splice(key, 1);
  else if (to in edit) set(value);
  else delete parent[key];
}

class Lane {
  #root = { answer: null };
  #applied = -1;

  constructor({ name, invariant, changes }, index) {
    this.name = name;
    this.invariant = invariant;
    this.hue = invariant ? "--good" : `--hue-${index % 5}`;
    this.changes = changes.map(([cursor, fails, level, edits]) => ({
      cursor,
      fails,
      level: JSON.isRawJSON?.(level) ? Number(level.rawJSON) : level,
      edits,
    }));
    // A struct keeps its number of keys as it changes, so a height that never varies says nothing.
    const levels = new Set(this.changes.filter((change) => !change.fails).map((change) => change.level));
    this.isFlat = levels.size === 1 && this.changes.length > 2;
  }

  /** The index of the change that is in force. */
  indexAt(cursor) {
    return bisect(this.changes.length, (index) => this.changes[index].cursor <= cursor);
  }

  changeAt(cursor) {
    return this.changes[this.indexAt(cursor)];
  }

  changedAt(cursor) {
    return cursor > 0 && this.changeAt(cursor).cursor === cursor;
  }

  /** Whether the answer began to fail before the first row, at a position that the page lacks. */
  get wasFailing() {
    return data.starts_late && this.changes[0].fails;
  }

  /** The first cursor at which the answer begins to fail. */
  get firstFailure() {
    return this.changes.find((change, index) => change.fails && !(index ? this.changes[index - 1].fails : this.wasFailing))?.cursor;
  }

  answerAt(cursor) {
    const target = this.indexAt(cursor);
    while (this.#applied < target) {
      for (const edit of this.changes[++this.#applied].edits) patch(this.#root, edit, "old", "new");
    }
    while (this.#applied > target) {
      for (const edit of this.changes[this.#applied--].edits.toReversed()) patch(this.#root, edit, "new", "old");
    }
    return this.#root.answer;
  }
}

const lanes = data.lanes.map((lane, index) => new Lane(lane, index));
