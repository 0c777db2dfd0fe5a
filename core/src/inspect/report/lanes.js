// Draws the lanes. A lane is drawn a pixel column at a time, however many changes fall in one.

const LANE_HEIGHT = 34;
const AXIS_HEIGHT = 26;

function drawLanes(canvas, view, cursor) {
  const height = lanes.length * LANE_HEIGHT + AXIS_HEIGHT;
  canvas.style.height = `${height}px`;
  const width = canvas.clientWidth;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const frame = {
    pen,
    width,
    view,
    x: (at) => Math.round(((at - view.start) / view.span) * width),
    fill(colour, alpha, ...rectangle) {
      pen.fillStyle = style.getPropertyValue(colour);
      pen.globalAlpha = alpha;
      if (rectangle.length) pen.fillRect(...rectangle);
    },
  };
  pen.font = `11px ${style.fontFamily}`;
  pen.textBaseline = "middle";

  drawAxis(frame, height - AXIS_HEIGHT);
  lanes.forEach((lane, index) => drawLane(frame, lane, index * LANE_HEIGHT + 5, LANE_HEIGHT - 10));
  drawGaps(frame, height - AXIS_HEIGHT);
  const x = Math.min(frame.x(cursor), width - 2);
  frame.fill("--text", 0.1, x, 0, frame.x(cursor + 1) - x, height - AXIS_HEIGHT + 4);
  frame.fill("--text", 1, x, 0, 2, height - AXIS_HEIGHT + 4);
}

function drawAxis({ pen, width, view, x, fill }, top) {
  const rough = Math.max(1, (view.span * 90) / width);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => size >= rough);
  const first = Math.ceil((data.start + view.start) / step) * step - data.start;
  for (let at = first; at < view.start + view.span; at += step) {
    fill("--line", 0.7, x(at), 0, 1, top + 4);
    const label = positionAt(at).toLocaleString("en");
    const room = pen.measureText(label).width;
    fill("--dim", 1);
    pen.fillText(label, Math.max(0, Math.min(x(at) - room / 2, width - room)), top + 15);
  }
}

/** A dashed line through the lanes for each gap, between the rows on either side of it. */
function drawGaps({ width, view, x, fill }, height) {
  const inView = [...gaps.keys()].filter((at) => at >= view.start && at < view.start + view.span);
  for (const left of new Set(inView.map((at) => Math.min(x(at + 0.5), width - 2)))) {
    for (let top = 0; top < height; top += 7) fill("--gap", 1, left, top, 2, 4);
  }
}

/** The changes in view, with those that share a pixel column merged into one bar. */
function barsOf(lane, { view, width, x }) {
  const bars = [];
  const end = lane.indexAt(view.start + view.span - 1);
  for (let index = lane.indexAt(view.start); index <= end; index++) {
    const change = lane.changes[index];
    const left = Math.min(Math.max(0, x(change.cursor)), width - 1);
    const level = change.level ?? 0;
    let bar = bars.at(-1);
    if (bar?.left !== left) {
      if (bar) bar.right = left;
      bars.push((bar = { left, right: width, peak: level, everFails: false }));
    }
    bar.change = change;
    bar.peak = Math.max(bar.peak, level);
    bar.everFails ||= change.fails;
  }
  return bars;
}

function drawLane(frame, lane, top, height) {
  const { pen, fill } = frame;
  const layout = [frame.view.start, frame.view.span, frame.width].join();
  if (lane.drawn?.layout !== layout) lane.drawn = { layout, bars: barsOf(lane, frame) };
  const { bars } = lane.drawn;
  const low = Math.min(0, ...bars.map((bar) => bar.change.level ?? 0));
  const high = Math.max(low + Number.MIN_VALUE, ...bars.map((bar) => bar.peak));
  const rise = (level) => Math.round(((level - low) / (high - low)) * (height - 2)) + 2;
  const bottom = top + height;
  let before = bars[0].change.level ?? 0;

  for (const { left, right, peak, change } of bars) {
    const size = right - left;
    if (change.fails) {
      fill("--bad", 1, left, top, size, height);
    } else if (lane.invariant) {
      fill(lane.hue, 0.7, left, top + height / 2 - 1, size, 2);
    } else if (change.level === null || lane.isFlat) {
      const [edit] = change.edits;
      const text = edit?.path.length === 0 && typeof edit.new === "string" ? edit.new : "";
      fill(lane.hue, text ? 0.25 : 0.1, left, top, size, height);
      fill(lane.hue, 1, left, top, 1, height);
      if (text.length < 100 && pen.measureText(text).width < size - 12) {
        fill("--text", 1);
        pen.fillText(text, left + 6, top + height / 2 + 1);
      }
    } else {
      fill(lane.hue, 0.25, left, bottom - rise(change.level), size, rise(change.level));
      fill(lane.hue, 1, left, bottom - rise(change.level), size, 2);
      const edge = Math.max(rise(peak), rise(before), 7);
      if (left) fill(lane.hue, 0.8, left, bottom - edge, 1, edge);
    }
    before = change.level ?? 0;
  }
  // These are drawn last, and wide enough to see among a hundred thousand events.
  for (const bar of bars) if (bar.everFails) fill("--bad", 1, bar.left - (bar.right - bar.left < 6 ? 2 : 0), top, 6, height);
}
