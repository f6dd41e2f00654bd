// Stacks merged into a tree. A node's children are only worked out when it is wide enough to be drawn, so the cost
// follows the size of the window, not that of the tree.

/** @typedef {import("./stacks.js").Stacks} Stacks */

export const ALL_FRAMES = -1;

/**
 * @typedef {object} Walk How a tree reads the stacks.
 * @property {Stacks} stacks
 * @property {Int32Array} origins for each stack, the position in `frames` that the root stands for
 * @property {number} direction 1 towards callees, which are drawn upwards; -1 towards callers, drawn downwards
 */

export class TreeNode {
	/**
	 * @param {Walk} walk
	 * @param {number} frame
	 * @param {TreeNode | null} parent
	 * @param {number[]} members the stacks that pass through it
	 */
	constructor(walk, frame, parent, members) {
		const { starts, values, before } = walk.stacks;
		this.walk = walk;
		this.frame = frame;
		this.parent = parent;
		this.members = members;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		/** @type {TreeNode[] | null} */
		this.knownChildren = null;
		this.total = this.self = this.totalBefore = this.selfBefore = 0;
		for (const stack of members) {
			this.total += values[stack];
			this.totalBefore += before[stack];
			if (this.position(stack) === starts[stack + 1] - 1) {
				this.self += values[stack];
				this.selfBefore += before[stack];
			}
		}
		// In a comparison both runs give width, so that what has gone can still be seen.
		this.weight = this.total + this.totalBefore;
	}

	/** @param {number} stack */
	position(stack) {
		return this.walk.origins[stack] + this.depth * this.walk.direction;
	}

	/** @returns {TreeNode[]} widest first */
	children() {
		if (this.knownChildren)
			return this.knownChildren;
		const { starts, frames } = this.walk.stacks;
		/** @type {Map<number, number[]>} */
		const byFrame = new Map();
		for (const stack of this.members) {
			const at = this.position(stack) + this.walk.direction;
			if (at < starts[stack] || at >= starts[stack + 1])
				continue;
			const members = byFrame.get(frames[at]);
			if (members)
				members.push(stack);
			else
				byFrame.set(frames[at], [stack]);
		}
		this.knownChildren = Array.from(byFrame, ([frame, members]) => new TreeNode(this.walk, frame, this, members));
		return this.knownChildren.sort((left, right) => right.weight - left.weight || left.frame - right.frame);
	}
}

/**
 * The tree of all stacks, or of those that hold one frame. Where a stack holds it more than once, callees start from
 * the outermost and callers from the innermost, so that each tree shows the recursion.
 * @param {Stacks} stacks
 * @param {number} frame or ALL_FRAMES
 * @param {number} direction
 */
export function buildTree(stacks, frame, direction) {
	const { starts, frames } = stacks, origins = new Int32Array(stacks.values.length), members = [];
	for (let stack = 0; stack < origins.length; stack++) {
		const first = starts[stack], end = starts[stack + 1];
		let at = direction > 0 ? first - 1 : end;
		if (frame !== ALL_FRAMES) {
			do
				at += direction;
			while (at >= first && at < end && frames[at] !== frame);
			if (at < first || at >= end)
				continue;
		}
		origins[stack] = at;
		members.push(stack);
	}
	return new TreeNode({ stacks, origins, direction }, frame, null, members);
}
