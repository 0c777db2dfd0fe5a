// The data, and each answer at a cursor. A cursor counts the rows that have been read.

function parse(text) {
  // A double cannot hold every 64-bit integer, so those keep their digits.
  const exact = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && context ? JSON.rawJSON(context.source) : value;
  return JSON.parse(text, /[:,[]-?\d{16}/.test(text) ? exact : undefined);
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

/** Applies an edit, or undoes it when `from` is "new" and `to` is "old". */
function patch(root, edit, from, to) {
  const path = ["answer", ...edit.path];
  const key = path.pop();
  const parent = path.reduce((value, step) => value[step], root);
  // Plain assignment would take a key named `__proto__` for the prototype.
  const set = (value) => Object.defineProperty(parent, key, { value, writable: true, enumerable: true, configurable: true });
  if ("appended" in edit) set(to === "new" ? parent[key] + edit.appended : parent[key].slice(0, -edit.appended.length));
  else if (from in edit && to in edit) set(edit[to]);
  else if (Array.isArray(parent)) to in edit ? parent.splice(key, 0, edit[to]) : parent.splice(key, 1);
  else if (to in edit) set(edit[to]);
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
    // A struct keeps its size as it changes, so that says nothing.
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
