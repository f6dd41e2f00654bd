// The flame graph itself. The canvas is only as large as the window, and is drawn again at each scroll.
import { byId } from "./dom.js";

/**
 * @typedef {import("./tree.js").TreeNode} TreeNode
 *
 * @typedef {object} Box
 * @property {TreeNode | null} node null for a run of frames that are too narrow to draw
 * @property {number} left in pixels
 * @property {number} width
 * @property {number} level 0 for the root; callees are above it, and callers below
 *
 * @typedef {object} Painter
 * @property {(node: TreeNode | null) => string} colour
 * @property {(node: TreeNode, room: number) => string} label
 * @property {(node: TreeNode) => boolean} isFaded
 * @property {(node: TreeNode) => boolean} isSelected
 */

const LEVEL_HEIGHT = 19, NARROWEST_BOX = 1.5, LABEL_MARGIN = 3, SHORTEST_LABEL = 3;

export class GraphView {
	/** @param {Painter} painter */
	constructor(painter) {
		this.painter = painter;
		this.scroller = byId("graph");
		this.canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
		/** @type {TreeNode[]} */
		this.zoomed = [];
		/** @type {Box[]} */
		this.boxes = [];
		this.rootTop = 0;
		this.scroller.addEventListener("scroll", () => this.draw());
		new ResizeObserver(() => this.show(this.zoomed)).observe(this.scroller);
	}

	/** @param {TreeNode} zoomed it and its ancestors get the whole width */
	addBoxes(zoomed) {
		const width = this.scroller.clientWidth, scale = width / zoomed.weight, direction = zoomed.walk.direction;
		for (let node = zoomed.parent; node; node = node.parent)
			this.boxes.push({ node, left: 0, width, level: node.depth * direction });
		for (const waiting = [{ node: zoomed, left: 0 }]; waiting.length;) {
			const { node, left } = waiting[waiting.length - 1], level = node.depth * direction;
			let right = left, narrow = 0;
			waiting.pop();
			this.boxes.push({ node, left, width: node.weight * scale, level });
			for (const child of node.children()) {
				if (child.weight * scale < NARROWEST_BOX) {
					narrow += child.weight * scale;
				} else {
					waiting.push({ node: child, left: right });
					right += child.weight * scale;
				}
			}
			if (narrow >= NARROWEST_BOX)
				this.boxes.push({ node: null, left: right, width: narrow, level: level + direction });
		}
	}

	/** @param {TreeNode[]} zoomed a node of each tree to draw; their roots share a level */
	show(zoomed) {
		const height = this.scroller.clientHeight;
		this.zoomed = zoomed;
		this.boxes = [];
		zoomed.filter(node => node.weight).forEach(node => this.addBoxes(node));

		const highest = this.boxes.reduce((level, box) => Math.max(level, box.level), 0);
		const lowest = this.boxes.reduce((level, box) => Math.min(level, box.level), 0);
		const spare = Math.max(height - (highest - lowest + 1) * LEVEL_HEIGHT, 0);
		// A flame stands on the floor, an inverted one hangs from the ceiling, and two that share a root float.
		const direction = zoomed.reduce((sum, node) => sum + node.walk.direction, 0);
		this.rootTop = highest * LEVEL_HEIGHT + Math.floor(spare * (1 + direction) / 2);
		byId("graph-height").style.height = `${(highest - lowest + 1) * LEVEL_HEIGHT + spare}px`;
		if (zoomed.length) {
			const anchor = zoomed.reduce((deepest, node) => node.depth > deepest.depth ? node : deepest);
			const place = zoomed.length > 1 ? 0.5 : 0.5 + 0.4 * direction;
			this.scroller.scrollTop = this.topOf(anchor.depth * anchor.walk.direction) - place * height;
		}
		this.draw();
	}

	/** @param {number} level */
	topOf(level) {
		return this.rootTop - level * LEVEL_HEIGHT;
	}

	draw() {
		const { clientWidth, clientHeight, scrollTop } = this.scroller, style = getComputedStyle(this.canvas);
		const context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
		this.canvas.width = Math.round(clientWidth * devicePixelRatio);
		this.canvas.height = Math.round(clientHeight * devicePixelRatio);
		Object.assign(this.canvas.style, { width: `${clientWidth}px`, height: `${clientHeight}px` });
		context.scale(devicePixelRatio, devicePixelRatio);
		context.font = `${style.fontSize} ${style.fontFamily}`;
		context.textBaseline = "middle";
		context.lineWidth = 2;

		const ink = context.strokeStyle = style.color, characterWidth = context.measureText("0").width;
		for (const { node, left, width, level } of this.boxes) {
			const top = this.topOf(level) - scrollTop, room = Math.floor((width - 2 * LABEL_MARGIN) / characterWidth);
			if (top < -LEVEL_HEIGHT || top > clientHeight)
				continue;
			context.globalAlpha = !node || this.painter.isFaded(node) ? 0.4 : 1;
			context.fillStyle = this.painter.colour(node);
			context.fillRect(left, top, width - Math.min(width / 4, 1), LEVEL_HEIGHT - 1);
			if (!node)
				continue;
			context.fillStyle = ink;
			context.globalAlpha = Math.max(context.globalAlpha, 0.65);
			if (room >= SHORTEST_LABEL) {
				context.fillText(this.painter.label(node, room), left + LABEL_MARGIN, top + LEVEL_HEIGHT / 2,
					width - 2 * LABEL_MARGIN);
			}
			if (this.painter.isSelected(node))
				context.strokeRect(left + 1, top + 1, Math.max(width - 3, 0), LEVEL_HEIGHT - 3);
		}
	}

	/** @param {MouseEvent} event */
	boxUnder({ offsetX, offsetY }) {
		const level = -Math.floor((offsetY + this.scroller.scrollTop - this.rootTop) / LEVEL_HEIGHT);
		return this.boxes.find(box => box.level === level && offsetX >= box.left && offsetX < box.left + box.width);
	}

	/**
	 * The drawn node next to this one, scrolled into view; or this one, at the edge of the graph.
	 * @param {TreeNode} node
	 * @param {number} right 1, 0 or -1
	 * @param {number} up likewise
	 */
	step(node, right, up) {
		const from = this.boxes.find(box => box.node === node);
		if (!from)
			return this.zoomed[0];
		const row = this.boxes.filter(box => box.node && box.level === from.level + up).sort((a, b) => a.left - b.left);
		const middle = (/** @type {Box} */ box) => box.left + box.width / 2;
		const holds = (/** @type {Box} */ a, /** @type {Box} */ b) => middle(b) > a.left && middle(b) < a.left + a.width;
		const to = up ? row.find(box => holds(from, box) || holds(box, from)) : row[row.indexOf(from) + right];
		if (!to?.node)
			return node;
		const top = this.topOf(to.level), lowest = top + LEVEL_HEIGHT - this.scroller.clientHeight;
		this.scroller.scrollTop = Math.min(Math.max(this.scroller.scrollTop, lowest), top);
		return to.node;
	}
}
