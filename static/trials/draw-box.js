// The geometry of a drawn box. A box is `{ near, lengths }`, each a pair along x and y, in the
// photo's own pixels, so that it stays the same when the window changes. A `trial` has the photo's
// `size`, and a `ratio` if its shape is fixed.

const AXES = [0, 1];
const SHORTEST_SIDE = 0.1; // of the largest box's shorter side. The server takes half of this
const KEY_STEP = 0.02; // of the photo's side

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function largestLengths({ size: [width, height], ratio }) {
  if (!ratio) return [width, height];
  return [Math.min(width, height * ratio), Math.min(height, width / ratio)];
}

// The nearest lengths that have the trial's shape, fit the room, and are not too short.
function allowed(wanted, room, trial) {
  const largest = largestLengths(trial);
  if (!trial.ratio) {
    const shortest = SHORTEST_SIDE * Math.min(...largest);
    return AXES.map((axis) => Math.max(Math.min(wanted[axis], room[axis]), shortest));
  }
  const scales = (lengths) => AXES.map((axis) => lengths[axis] / largest[axis]);
  const scale = Math.min(Math.max(...scales(wanted)), ...scales(room));
  return largest.map((length) => length * Math.max(scale, SHORTEST_SIDE));
}

function inside(near, lengths, { size }) {
  return { near: AXES.map((axis) => clamp(near[axis], 0, size[axis] - lengths[axis])), lengths };
}

function around(middle, lengths, trial) {
  return inside(AXES.map((axis) => middle[axis] - lengths[axis] / 2), lengths, trial);
}

// The point of a box at a grip, which has -1, 0 or 1 for each axis: near edge, middle or far edge.
function pointAt({ near, lengths }, grip) {
  return AXES.map((axis) => near[axis] + lengths[axis] * (grip[axis] + 1) / 2);
}

// The whole photo, or as much of its middle as the shape can hold.
export function largest(trial) {
  return around(trial.size.map((side) => side / 2), largestLengths(trial), trial);
}

// What a press takes hold of: an edge or a corner within `reach`, the middle, or nothing.
export function gripAt({ near, lengths }, point, reach) {
  const grip = AXES.map((axis) => {
    const along = point[axis] - near[axis];
    const inward = Math.min(reach, lengths[axis] / 4); // a small box keeps a middle to move it by
    if (along < -reach || along > lengths[axis] + reach) return null;
    if (along < inward) return -1;
    return along > lengths[axis] - inward ? 1 : 0;
  });
  return grip.includes(null) ? null : grip;
}

// The box after its grip has been pulled this far. The opposite edge or corner stays.
export function pulled(box, grip, distance, trial) {
  if (!grip.some(Boolean)) {
    return inside(AXES.map((axis) => box.near[axis] + distance[axis]), box.lengths, trial);
  }
  const [held, anchor] = [pointAt(box, grip), pointAt(box, grip.map((side) => -side))];
  const span = AXES.map((axis) => held[axis] + distance[axis] - anchor[axis]);
  const wanted = AXES.map((axis) => {
    if (grip[axis]) return Math.abs(span[axis]);
    return trial.ratio ? 0 : box.lengths[axis];
  });
  const room = AXES.map((axis) => {
    if (!grip[axis]) return trial.size[axis];
    return span[axis] < 0 ? anchor[axis] : trial.size[axis] - anchor[axis];
  });
  const lengths = allowed(wanted, room, trial);
  const near = AXES.map((axis) => {
    if (!grip[axis]) return anchor[axis] - lengths[axis] / 2;
    return span[axis] < 0 ? anchor[axis] - lengths[axis] : anchor[axis];
  });
  return inside(near, lengths, trial);
}

// The box that a drag from one point to another draws. Either may lie outside the photo.
export function between(start, end, trial) {
  const near = AXES.map((axis) => clamp(start[axis], 0, trial.size[axis]));
  const distance = AXES.map((axis) => end[axis] - near[axis]);
  return pulled({ near, lengths: [0, 0] }, [1, 1], distance, trial);
}

export function moved(box, steps, trial) {
  return pulled(box, [0, 0], AXES.map((axis) => steps[axis] * KEY_STEP * trial.size[axis]), trial);
}

// The box grown about its middle. At a fixed shape, a step along either axis scales it.
export function grown(box, steps, trial) {
  const most = largestLengths(trial);
  const taken = trial.ratio ? AXES.map(() => Math.sign(steps[0] + steps[1])) : steps;
  const wanted = AXES.map((axis) => box.lengths[axis] + taken[axis] * KEY_STEP * most[axis]);
  return around(pointAt(box, [0, 0]), allowed(wanted, trial.size, trial), trial);
}

// The box in whole pixels, as it is sent. Rounding its lengths by themselves keeps its shape.
export function corners(box, trial) {
  const whole = box.lengths.map((length) => Math.max(Math.round(length), 1));
  const { near: [x1, y1], lengths } = inside(box.near.map(Math.round), whole, trial);
  return { x1, y1, x2: x1 + lengths[0], y2: y1 + lengths[1] };
}
