// The page's state, and what the mouse and the keys do to it.
import { makePalette, neutralColour } from "./colours.js";
import { byId, isPressed, make, setEnabled, setPressed } from "./dom.js";
import { GraphView } from "./graph.js";
import { showHeading } from "./heading.js";
import { fitName, moduleOf, parseFrames } from "./names.js";
import { formatComparison, formatCount, formatShare } from "./numbers.js";
import { addUp, frameAmounts, matchedTotal, simplifyStacks, unpackStacks } from "./stacks.js";
import { TableView } from "./table.js";
import { ALL_FRAMES, buildTree } from "./tree.js";

/**
 * @typedef {import("./stacks.js").Amounts} Amounts
 * @typedef {import("./tree.js").TreeNode} TreeNode
 * @typedef {{ name: string, frames: string[], stacks: (number | string)[] }} Graph its frames are in order of name
 */

/** @type {{ runs: import("./heading.js").Run[], graphs: Graph[] }} */
const data = JSON.parse(byId("data").textContent ?? "");
const graphs = data.graphs.filter(graph => graph.stacks.length), isComparison = data.runs.length > 1;
const choice = /** @type {HTMLSelectElement} */ (byId("choice"));
const colours = /** @type {HTMLSelectElement} */ (byId("colours"));
const search = /** @type {HTMLInputElement} */ (byId("search"));

// Each group below is computed from those above it, by the function that its comment names.
// loadGraph()
/** @type {import("./names.js").Frame[]} */
let frames = [];
let recorded = unpackStacks([], false);
/** @type {Map<string, (frame: number) => boolean>} by the label of its chip */
const hidden = new Map();
// updateStacks()
let stacks = recorded, whole = 0;
/** @type {Amounts[]} */
let amounts = [];
// updateSearch(), updateColours()
/** @type {Uint8Array | null} */
let matches = null;
let palette = makePalette("name", frames, amounts, false);
// updateTrees(), select()
let focused = ALL_FRAMES, selectedFrame = ALL_FRAMES;
/** @type {TreeNode | null} null if a frame was selected in the table, and so wherever it is called */
let selectedNode = null;

/** @type {GraphView} */
const graphView = new GraphView({
	colour: node => node && node.frame !== ALL_FRAMES ? palette.colour(node.frame, node) : neutralColour(isPressed("dark")),
	label: (node, room) => node.frame === ALL_FRAMES ? "all" : fitName(frames[node.frame], room),
	isFaded: node => matches ? !matches[node.frame] :
		graphView.zoomed.some(zoomed => zoomed.walk === node.walk && node.depth < zoomed.depth),
	isSelected: node => selectedNode ? node === selectedNode : node.frame === selectedFrame && node.frame !== ALL_FRAMES,
});
const tableView = new TableView(isComparison, frame => {
	if (focused !== ALL_FRAMES) {
		focused = frame;
		updateTrees();
	}
	select(frame, null);
});

/**
 * @param {number} frame
 * @param {Amounts} own
 */
function describe(frame, own) {
	const figure = (/** @type {number} */ before, /** @type {number} */ value) =>
		isComparison ? formatComparison(before, value) : `${formatCount(value)} (${formatShare(value, whole)})`;
	return [frame === ALL_FRAMES ? "all" : frames[frame].name, `total ${figure(own.totalBefore, own.total)}`,
		`self ${figure(own.selfBefore, own.self)}`];
}

/**
 * @param {number} frame
 * @param {TreeNode | null} node
 */
function select(frame, node) {
	const isFrame = frame !== ALL_FRAMES;
	selectedFrame = frame;
	selectedNode = node;
	if (node || isFrame) {
		const [name, total, self] = describe(frame, node ?? amounts[frame]);
		byId("selection").textContent = `${total} · ${self} · ${name}`;
	} else {
		byId("selection").textContent = "Click a frame or a row, or use the arrow keys. ? lists the keys.";
	}
	setEnabled("focus", isFrame || focused !== ALL_FRAMES);
	setEnabled("hide", isFrame);
	setEnabled("hide-module", isFrame);
	tableView.select(frame);
	graphView.draw();
}

/** @param {TreeNode} node */
function zoom(node) {
	byId("tooltip").hidden = true;
	graphView.show(graphView.zoomed.map(zoomed => {
		if (zoomed.walk === node.walk)
			return node;
		while (!node.parent && zoomed.parent)
			zoomed = zoomed.parent;
		return zoomed;
	}));
	select(node.frame, node);
}

function updateTrees() {
	const isFocused = focused !== ALL_FRAMES, isInverted = isPressed("invert");
	const directions = isFocused ? [1, -1] : [isInverted ? -1 : 1];
	const layout = isFocused ? `Callees above, and callers below, of ${frames[focused].name}` :
		isInverted ? "Innermost frames on top, with their callers below" : "Each frame stands on its caller";
	byId("caption").textContent = layout + (isComparison ? ". Widths are the sum of both runs." : "");
	byId("tooltip").hidden = true;
	setPressed("focus", isFocused);
	graphView.show(directions.map(direction => buildTree(stacks, focused, direction)));
	select(selectedFrame, null);
}

function updateColours() {
	document.documentElement.classList.toggle("dark", isPressed("dark"));
	palette = makePalette(colours.value, frames, amounts, isPressed("dark"));
	byId("legend").replaceChildren(...palette.legend.map(([colour, meaning]) => {
		const swatch = make("i", {});
		swatch.style.background = colour;
		return make("span", {}, swatch, meaning);
	}));
	graphView.draw();
}

function updateSearch() {
	const text = search.value;
	/** @type {RegExp | null} */
	let pattern = null;
	try {
		pattern = new RegExp(text, "i");
	} catch {
		// Text such as "operator(" is still found as it stands.
	}
	const isMatch = (/** @type {import("./names.js").Frame} */ { name, symbol }) =>
		Number(name.includes(text) || Boolean(pattern?.test(name) || pattern?.test(symbol)));
	matches = text ? Uint8Array.from(frames.map(isMatch)) : null;
	const total = matches ? matchedTotal(stacks, matches) : 0;
	byId("matched").textContent = text && `Matched: ${formatCount(total)} (${formatShare(total, whole)})`;
	tableView.show(frames, amounts, whole, matches);
	graphView.draw();
}

function updateStacks() {
	const tests = [...hidden.values()];
	const isHidden = Uint8Array.from(frames.map((_, frame) => Number(tests.some(test => test(frame)))));
	stacks = hidden.size || isPressed("collapse") ? simplifyStacks(recorded, isHidden, isPressed("collapse")) : recorded;
	whole = addUp(stacks.values);
	if (isPressed("scale") && whole) {
		const factor = whole / (addUp(stacks.before) || 1);
		stacks = { ...stacks, before: stacks.before.map(value => value * factor) };
	}
	amounts = frameAmounts(stacks, frames.length);
	focused = isHidden[focused] ? ALL_FRAMES : focused;
	selectedFrame = isHidden[selectedFrame] ? ALL_FRAMES : selectedFrame;
	byId("hidden-frames").replaceChildren(...[...hidden.keys()].map(label => {
		const chip = make("button", { class: "chip", title: `Show ${label} again` }, `× ${label}`);
		chip.onclick = () => {
			hidden.delete(label);
			updateStacks();
		};
		return chip;
	}));
	graphView.show([]);
	updateColours();
	updateSearch();
	updateTrees();
}

function loadGraph() {
	const graph = graphs[choice.selectedIndex];
	frames = parseFrames(graph.frames);
	recorded = unpackStacks(graph.stacks, isComparison);
	hidden.clear();
	focused = selectedFrame = ALL_FRAMES;
	updateStacks();
}

/** @param {boolean} isWholeModule */
function hideSelected(isWholeModule) {
	const chosen = selectedFrame, module = moduleOf(frames[chosen]);
	if (isWholeModule)
		hidden.set(`all of ${module}`, frame => moduleOf(frames[frame]) === module);
	else
		hidden.set(frames[chosen].name, frame => frame === chosen);
	updateStacks();
}

function reset() {
	search.value = "";
	focused = selectedFrame = ALL_FRAMES;
	updateSearch();
	updateTrees();
	byId("graph").focus();
}

/** @param {MouseEvent} event */
function showTooltip(event) {
	const box = graphView.boxUnder(event), tooltip = byId("tooltip");
	tooltip.hidden = !box;
	byId("canvas").style.cursor = box?.node ? "pointer" : "";
	if (!box)
		return;
	tooltip.textContent = box.node ? describe(box.node.frame, box.node).join("\n") : "Frames too narrow to draw";
	tooltip.style.left = "0";
	const fit = (/** @type {number} */ at, /** @type {number} */ size, /** @type {number} */ room) =>
		`${Math.max(0, at + 14 + size < room ? at + 14 : at - 14 - size)}px`;
	tooltip.style.left = fit(event.clientX, tooltip.offsetWidth, innerWidth);
	tooltip.style.top = fit(event.clientY, tooltip.offsetHeight, innerHeight);
}

/**
 * @param {number} right
 * @param {number} up
 */
function move(right, up) {
	if (document.activeElement === tableView.scroller) {
		tableView.step(-up);
		return;
	}
	const from = selectedNode ?? graphView.boxes.find(box => box.node?.frame === selectedFrame)?.node;
	const node = from ? graphView.step(from, right, up) : graphView.zoomed[0];
	select(node.frame, node);
}

const press = (/** @type {string} */ id) => () => byId(id).click();

/** @type {Map<string, () => void>} */
const KEYS = new Map(Object.entries({
	ArrowLeft: () => move(-1, 0),
	ArrowRight: () => move(1, 0),
	ArrowUp: () => move(0, 1),
	ArrowDown: () => move(0, -1),
	Enter: () => selectedNode ? zoom(selectedNode) : byId("focus").click(),
	Backspace() {
		const parent = graphView.zoomed.find(node => node.parent)?.parent;
		if (parent)
			zoom(parent);
	},
	Escape: reset,
	"/": () => search.focus(),
	"?": press("show-keys"),
	c: press("focus"),
	d: press("dark"),
	h: press("hide"),
	H: press("hide-module"),
	i: press("invert"),
	m() {
		colours.selectedIndex = (colours.selectedIndex + 1) % colours.length;
		updateColours();
	},
	r: press("collapse"),
	t: press("show-table"),
	u() {
		hidden.clear();
		updateStacks();
	},
}));

/** @param {KeyboardEvent} event */
function onKey(event) {
	const { key, target } = event, action = KEYS.get(key);
	if (!action || event.ctrlKey || event.metaKey || event.altKey || byId("keys").hasAttribute("open"))
		return;
	if (target === search && key === "Enter") {
		tableView.scroller.focus();
		tableView.step(1);
		return;
	}
	// A control keeps the keys that operate it.
	const isOwnKey = target === search || (target instanceof HTMLSelectElement && key.length > 1) ||
		(key === "Enter" && target instanceof Element && target.matches("button, summary"));
	if (isOwnKey && key !== "Escape")
		return;
	event.preventDefault();
	action();
}

function listen() {
	const toggle = (/** @type {string} */ id, /** @type {() => void} */ update) => {
		byId(id).onclick = () => {
			setPressed(id, !isPressed(id));
			update();
		};
	};
	toggle("invert", () => {
		focused = ALL_FRAMES;
		updateTrees();
	});
	toggle("collapse", updateStacks);
	toggle("scale", updateStacks);
	toggle("dark", updateColours);
	toggle("show-table", () => byId("table").toggleAttribute("hidden", !isPressed("show-table")));
	byId("focus").onclick = () => {
		focused = focused === selectedFrame ? ALL_FRAMES : selectedFrame;
		updateTrees();
	};
	byId("hide").onclick = () => hideSelected(false);
	byId("hide-module").onclick = () => hideSelected(true);
	byId("reset").onclick = reset;
	byId("show-keys").onclick = () => /** @type {HTMLDialogElement} */ (byId("keys")).showModal();
	byId("canvas").onclick = event => {
		const node = graphView.boxUnder(event)?.node;
		if (node)
			zoom(node);
	};
	byId("canvas").onmousemove = showTooltip;
	byId("canvas").onmouseleave = () => byId("tooltip").toggleAttribute("hidden", true);
	choice.onchange = loadGraph;
	colours.onchange = updateColours;
	search.oninput = updateSearch;
	document.onkeydown = onKey;
}

showHeading(data.runs);
setPressed("dark", matchMedia("(prefers-color-scheme: dark)").matches);
if (graphs.length) {
	choice.append(...graphs.map(graph => make("option", {}, graph.name)));
	byId("scale").hidden = !isComparison;
	if (!isComparison)
		colours.remove(0);
	const hasModules = graphs[0].frames.some(name => /[`:]/.test(name));
	colours.value = isComparison ? "change" : hasModules ? "module" : "name";
	listen();
	loadGraph();
} else {
	byId("controls").hidden = byId("table").hidden = byId("footer").hidden = true;
	byId("caption").textContent = "Nothing to draw: no aggregation has a positive value.";
	updateColours();
}
