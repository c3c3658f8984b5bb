// The explorer's state, and the controls and keys that change it.

// Playback heuristics: slow enough to follow a node, with a bounded duration for long networks.
// tests/book/pages/test_explorer.py exercises playback.
const MIN_FRAMES_PER_SECOND = 6;
const MAX_PLAY_SECONDS = 60; // at normal speed

class Explorer {
  constructor(data) {
    this.tracks = new Tracks(data);
    this.playhead = data.start;
    this.hovered = null;
    this.isPlaying = false;
    this.disc = new Disc(getElement("disc"), this.tracks);
    this.details = new DetailsPanel(getElement("details"), this.tracks, {
      select: (node) => this.revealNode(node),
      seek: (frame) => this.seek(frame),
    });
    this.setUpTime();
    this.setUpChanges();
    this.setUpSearch();
    this.setUpDisplayOptions();
    this.setUpDisc();
    this.select(data.selected);
  }

  get frame() {
    return Math.round(this.playhead);
  }

  draw() {
    const { tracks, frame, playhead, selected, hovered, colours } = this;
    getElement("time").value = frame;
    getElement("time").setAttribute("aria-valuetext", tracks.times[frame]);
    getElement("current-time").textContent = tracks.times[frame];
    getElement("changes").value = tracks.changes?.includes(frame) ? frame : "";
    const showAllLinks = getElement("all-links").checked;
    this.disc.draw({ playhead, selected, hovered, colours, showAllLinks });
    this.details.showFrame(frame);
  }

  seek(frame) {
    this.pause();
    this.playhead = clamp(frame, 0, this.tracks.lastFrame);
    this.draw();
  }

  select(node) {
    this.selected = node;
    getElement("search-input").value = node === null ? "" : this.tracks.getFullName(node);
    getElement("status").textContent = "";
    this.details.showNode(node);
    this.draw();
  }

  // Select `node`. If it has no position in this frame, seek to the nearest frame in which it has.
  revealNode(node) {
    const { tracks } = this;
    this.select(node);
    if (tracks.getPosition(node, this.frame)) return;
    const presentFrames = [...tracks.times.keys()].filter((frame) => tracks.getPosition(node, frame));
    if (presentFrames.length) this.seek(presentFrames[findNearestIndex(presentFrames, this.frame)]);
  }

  // Select the node that matches `text`, or report that none does.
  search(text) {
    const node = this.tracks.findNode(text);
    if (!text.trim()) this.select(null);
    else if (node !== null) this.revealNode(node);
    else getElement("status").textContent = `No node that is shown here is called “${text}”.`;
  }

  play() {
    const { lastFrame } = this.tracks;
    if (this.frame === lastFrame) this.playhead = 0;
    this.isPlaying = true;
    getElement("play").textContent = "Pause";
    const framesPerSecond = Math.max(MIN_FRAMES_PER_SECOND, lastFrame / MAX_PLAY_SECONDS);
    let previousTimestamp = null;
    const advancePlayhead = (timestamp) => {
      // A hidden tab gets no animation frames, so cap the time step when it becomes visible again.
      const seconds = Math.min((timestamp - (previousTimestamp ?? timestamp)) / 1000, 0.25);
      previousTimestamp = timestamp;
      const elapsedFrames = seconds * framesPerSecond * getElement("speed").value;
      this.playhead = Math.min(this.playhead + elapsedFrames, lastFrame);
      this.draw();
      if (this.playhead === lastFrame) this.pause();
      else this.animationRequestId = requestAnimationFrame(advancePlayhead);
    };
    this.animationRequestId = requestAnimationFrame(advancePlayhead);
  }

  pause() {
    cancelAnimationFrame(this.animationRequestId);
    this.isPlaying = false;
    getElement("play").textContent = "Play";
  }

  togglePlayback() {
    if (this.isPlaying) this.seek(this.frame);
    else this.play();
  }

  setUpTime() {
    getElement("time").max = this.tracks.lastFrame;
    getElement("time").oninput = (event) => this.seek(Number(event.target.value));
    getElement("play").onclick = () => this.togglePlayback();
  }

  setUpChanges() {
    const { changes, times, lastFrame } = this.tracks;
    const menu = getElement("changes");
    menu.hidden = changes === null;
    menu.disabled = !changes?.length;
    menu.append(new Option(menu.disabled ? "No changes found" : "Jump to a change", ""));
    for (const frame of changes ?? []) {
      menu.append(new Option(times[frame], frame));
      const mark = createElement("span");
      mark.style.left = `${(100 * frame) / lastFrame}%`;
      getElement("change-marks").append(mark);
    }
    menu.onchange = () => menu.value && this.seek(Number(menu.value));
  }

  setUpSearch() {
    const input = getElement("search-input");
    const fullNames = this.tracks.names.map((_, node) => this.tracks.getFullName(node));
    getElement("names").append(...fullNames.map((value) => createElement("option", { value })));
    // Typing should replace the selected node's name, not append to it.
    const selectInputText = () => {
      if (input.value === fullNames[this.selected]) input.select();
    };
    getElement("search").onsubmit = (event) => {
      event.preventDefault();
      this.search(input.value);
      selectInputText();
    };
    input.onfocus = selectInputText;
    input.onblur = () => getSelection().removeAllRanges(); // a click on selected text would unselect it
    // Choosing a suggestion or clearing the box needs no Enter.
    input.oninput = (event) => {
      const isChosen = !event.inputType || event.inputType === "insertReplacementText";
      if (!input.value || (isChosen && fullNames.includes(input.value))) this.search(input.value);
    };
  }

  setUpDisplayOptions() {
    const { attributes, spells } = this.tracks;
    const menu = getElement("colour");
    menu.append(...attributes.map(({ name }, i) => new Option(name, i)), new Option("none", ""));
    const updateColours = () => {
      const attribute = attributes[menu.value];
      const { colours, legend } = buildColouring(this.tracks, attribute);
      this.colours = colours;
      const legendTitle = attribute ? createElement("b", {}, attribute.name) : "";
      getElement("legend").replaceChildren(legendTitle, ...legend);
    };
    updateColours();
    menu.onchange = () => {
      updateColours();
      this.draw();
    };
    getElement("colour-control").hidden = !attributes.length;
    getElement("links-control").hidden = !spells;
    getElement("all-links").onchange = () => this.draw();
  }

  setUpDisc() {
    const canvas = getElement("disc");
    const setHovered = (node) => {
      if (node === this.hovered) return;
      this.hovered = node;
      canvas.style.cursor = node === null ? "" : "pointer";
      this.draw();
    };
    canvas.onclick = (event) => this.select(this.disc.findNodeAt(event));
    canvas.onpointermove = (event) => setHovered(this.disc.findNodeAt(event));
    canvas.onpointerleave = () => setHovered(null);
    canvas.onkeydown = (event) => {
      const action = this.getKeyBindings()[event.key.toLowerCase()];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    new ResizeObserver(() => this.draw()).observe(canvas.parentElement);
  }

  getKeyBindings() {
    const { frame, selected } = this;
    const { nodeCount, lastFrame } = this.tracks;
    const changes = this.tracks.changes ?? [];
    return {
      " ": () => this.togglePlayback(),
      arrowleft: () => this.seek(frame - 1),
      arrowright: () => this.seek(frame + 1),
      home: () => this.seek(0),
      end: () => this.seek(lastFrame),
      arrowdown: () => this.select(((selected ?? -1) + 1) % nodeCount),
      arrowup: () => this.select(((selected ?? 0) + nodeCount - 1) % nodeCount),
      n: () => this.seek(changes.find((change) => change > frame) ?? frame),
      p: () => this.seek(changes.findLast((change) => change < frame) ?? frame),
      escape: () => this.select(null),
    };
  }
}

const explorer = new Explorer(JSON.parse(getElement("explorer-data").textContent));
