// Which part of the picture is on screen: zooming, panning, and keeping the step in sight.

const canvas = byId("canvas");
const LEAST_TEXT = 12; // Pixels. A picture that would need smaller text is shown in part.
const LARGEST_TEXT = 2.4; // Times the page's own text, so that a tiny graph is not blown up.
const MARGIN = 14; // Pixels.

const camera = {
  picture: null, // The SVG element,
  size: null, // and its own width and height.
  x: 0, // The point of the picture at the centre of the canvas.
  y: 0,
  scale: 1,
  adjusted: false, // Whether the reader has zoomed or panned.
};

function aim(changes) {
  const { picture, x, y, scale } = Object.assign(camera, changes);
  const [width, height] = [canvas.clientWidth / scale, canvas.clientHeight / scale];
  picture.setAttribute("viewBox", [x - width / 2, y - height / 2, width, height].join(" "));
}

function fittingScale() {
  const largest = LARGEST_TEXT * parseFloat(getComputedStyle(canvas).fontSize);
  const across = (canvas.clientWidth - MARGIN) / camera.size.width;
  const down = (canvas.clientHeight - MARGIN) / camera.size.height;
  return Math.max(0.01, Math.min(across, down, largest / page.fontSize));
}

function fit() {
  aim({
    x: camera.size.width / 2,
    y: camera.size.height / 2,
    scale: fittingScale(),
    adjusted: true,
  });
}

// The whole picture if its text is legible, and otherwise its left end.
function frame() {
  fit();
  const scale = Math.max(camera.scale, LEAST_TEXT / page.fontSize);
  aim({ x: Math.min(camera.x, canvas.clientWidth / scale / 2), scale, adjusted: false });
}

function mount(picture) {
  const { width, height } = picture.viewBox.baseVal;
  Object.assign(camera, { picture, size: { width, height } });
  frame();
}

function pan(right, down) {
  aim({ x: camera.x + right / camera.scale, y: camera.y + down / camera.scale, adjusted: true });
}

// Zoom around the pointer, or without one around the centre.
function zoom(factor, pointer) {
  const scale = Math.max(fittingScale() / 4, Math.min(20, camera.scale * factor));
  const at = pointer
    ? new DOMPoint(pointer.clientX, pointer.clientY).matrixTransform(
        camera.picture.getScreenCTM().inverse(),
      )
    : camera;
  const shrink = camera.scale / scale;
  aim({
    x: at.x + (camera.x - at.x) * shrink,
    y: at.y + (camera.y - at.y) * shrink,
    scale,
    adjusted: true,
  });
}

// Pan just far enough to bring a part of the picture into sight.
function reveal(part) {
  const [inner, outer] = [part.getBoundingClientRect(), canvas.getBoundingClientRect()];
  const shift = (start, end) => {
    const [before, after] = [inner[start] - outer[start], inner[end] - outer[end]];
    if (before < 0) return before - MARGIN;
    return after > 0 ? Math.min(after + MARGIN, before) : 0;
  };
  aim({
    x: camera.x + shift("left", "right") / camera.scale,
    y: camera.y + shift("top", "bottom") / camera.scale,
  });
}

const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
const pointers = new Map();
let dragged = false; // The end of a drag is not a click.

canvas.onpointerdown = (event) => {
  pointers.set(event.pointerId, event);
  dragged = false;
};
onpointerup = onpointercancel = (event) => pointers.delete(event.pointerId);
onpointermove = (event) => {
  const last = pointers.get(event.pointerId);
  if (!last || (!dragged && apart(event, last) < 4)) return;
  dragged = true;
  const other = [...pointers.values()].find((pointer) => pointer !== last);
  if (other)
    zoom(apart(event, other) / apart(last, other), other); // A pinch.
  else pan(last.clientX - event.clientX, last.clientY - event.clientY);
  pointers.set(event.pointerId, event);
};
canvas.onwheel = (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 500), event);
};
