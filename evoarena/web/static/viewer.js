// Asks the server for a frame, draws it, and asks again.

import {drawBoards, drawChart} from "./draw.js";

const FRAME_MS = 33, RETRY_MS = 1000;
const STAY_MS = 8000;  // on one generation before following a newer one
const element = id => document.getElementById(id);
const [slider, follow, overlay] = ["slider", "follow", "overlay"].map(element);
let charts = [], backdrops = {}, shown = null, shownSince = 0;

function wanted() {
  if (!follow.checked) return Number(slider.value);
  return performance.now() - shownSince < STAY_MS ? shown : null;
}

function show(frame) {
  if (frame.error) {
    element("status").textContent = frame.error;
    return;
  }
  element("game").textContent = frame.game;
  element("status").textContent = `${frame.run}: ${frame.generations} generations so far. Each replays its best.`;
  element("overlay-name").textContent = frame.overlay;
  element("overlay-label").hidden = !frame.overlay;
  if (frame.charts) {
    charts = frame.charts;
    while (element("charts").children.length < charts.length) element("charts").append(document.createElement("canvas"));
  }
  if (!frame.boards) return;
  if (frame.generation !== shown) [shown, shownSince] = [frame.generation, performance.now()];
  slider.max = frame.generations - 1;
  if (follow.checked) slider.value = shown;
  element("generation").textContent = shown;
  Object.assign(backdrops, frame.backdrops);
  drawBoards(element("stage"), frame.boards, backdrops);
  charts.forEach((chart, index) => drawChart(element("charts").children[index], chart, frame.generations, shown));
}

function connect() {
  const socket = new WebSocket(new URL("frames", location.href.replace(/^http/, "ws")));
  let askedAt = 0;
  const ask = () => {
    askedAt = performance.now();
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({generation: wanted(), overlay: overlay.checked}));
  };
  socket.onopen = ask;
  socket.onmessage = message => {
    const frame = JSON.parse(message.data);
    show(frame);
    // A hidden tab gets no animation frames, and so asks for nothing.
    setTimeout(() => requestAnimationFrame(ask), frame.error ? RETRY_MS : askedAt + FRAME_MS - performance.now());
  };
  socket.onclose = () => {
    element("status").textContent = "reconnecting";
    setTimeout(connect, RETRY_MS);
  };
}

slider.oninput = () => { follow.checked = false; };
follow.onchange = () => { shownSince = -STAY_MS; };
addEventListener("keydown", event => {
  if (event.key === "Tab" && !event.shiftKey && !element("overlay-label").hidden) {
    event.preventDefault();
    overlay.checked = !overlay.checked;
  }
});
connect();
