// The stacks of one aggregation, in flat arrays, and what can be computed from them in one pass.

/**
 * @typedef {object} Stacks Stack s is frames[starts[s]] up to frames[starts[s + 1]], outermost first.
 * @property {Int32Array} starts
 * @property {Int32Array} frames indexes into the graph's names
 * @property {Float64Array} values
 * @property {Float64Array} before the earlier run's values in a comparison; else zeros
 *
 * @typedef {object} Amounts
 * @property {number} total
 * @property {number} self
 * @property {number} totalBefore
 * @property {number} selfBefore
 */

const LONGEST_CYCLE = 32;

/**
 * Each packed stack is: how many frames it shares with the one before, how many it adds, those frames, and its value.
 * In a comparison the earlier value follows.
 * @param {(number | string)[]} packed
 * @param {boolean} isComparison
 * @returns {Stacks}
 */
export function unpackStacks(packed, isComparison) {
	const valueCount = isComparison ? 2 : 1;
	let count = 0, size = 0;
	for (let at = 0; at < packed.length; at += 2 + Number(packed[at + 1]) + valueCount, count++)
		size += Number(packed[at]) + Number(packed[at + 1]);

	const starts = new Int32Array(count + 1), frames = new Int32Array(size);
	const values = new Float64Array(count), before = new Float64Array(count);
	for (let stack = 0, at = 0, end = 0; stack < count; stack++) {
		const shared = Number(packed[at++]), previous = starts[Math.max(stack - 1, 0)];
		frames.copyWithin(end, previous, previous + shared);
		end += shared;
		for (let added = Number(packed[at++]); added > 0; added--)
			frames[end++] = Number(packed[at++]);
		starts[stack + 1] = end;
		values[stack] = Number(packed[at++]);
		before[stack] = isComparison ? Number(packed[at++]) : 0;
	}
	return { starts, frames, values, before };
}

/**
 * The length of the run of frames that ends at `end` and repeats the run before it; or 0.
 * @param {Int32Array} frames
 * @param {number} start
 * @param {number} end
 */
function repeatedLength(frames, start, end) {
	for (let length = 1; length <= LONGEST_CYCLE && end - 2 * length >= start; length++) {
		let same = 0;
		while (same < length && frames[end - 1 - same] === frames[end - 1 - same - length])
			same++;
		if (same === length)
			return length;
	}
	return 0;
}

/**
 * Leaves out hidden frames, whose own values then count as their callers'. Collapsing turns a;a;a into a, and a;b;a;b
 * into a;b, which changes no frame's total or self.
 * @param {Stacks} stacks
 * @param {Uint8Array} isHidden by frame
 * @param {boolean} collapses
 * @returns {Stacks}
 */
export function simplifyStacks(stacks, isHidden, collapses) {
	const starts = new Int32Array(stacks.starts.length), frames = new Int32Array(stacks.frames.length);
	const lastStack = new Int32Array(isHidden.length).fill(-1);
	for (let stack = 0, end = 0; stack < stacks.values.length; stack++) {
		for (let at = stacks.starts[stack]; at < stacks.starts[stack + 1]; at++) {
			const frame = stacks.frames[at];
			if (isHidden[frame])
				continue;
			frames[end++] = frame;
			if (collapses && lastStack[frame] === stack)
				end -= repeatedLength(frames, starts[stack], end);
			lastStack[frame] = stack;
		}
		starts[stack + 1] = end;
	}
	return { ...stacks, starts, frames };
}

/** @param {Float64Array} values */
export function addUp(values) {
	return values.reduce((sum, value) => sum + value, 0);
}

/**
 * The amounts of each frame. A stack counts once towards a frame's total, however often it holds the frame.
 * @param {Stacks} stacks
 * @param {number} frameCount
 * @returns {Amounts[]}
 */
export function frameAmounts({ starts, frames, values, before }, frameCount) {
	const [total, self, totalBefore, selfBefore] = Array.from({ length: 4 }, () => new Float64Array(frameCount));
	const lastStack = new Int32Array(frameCount).fill(-1);
	for (let stack = 0; stack < values.length; stack++) {
		const end = starts[stack + 1];
		for (let at = starts[stack]; at < end; at++) {
			const frame = frames[at];
			if (lastStack[frame] !== stack) {
				lastStack[frame] = stack;
				total[frame] += values[stack];
				totalBefore[frame] += before[stack];
			}
			if (at === end - 1) {
				self[frame] += values[stack];
				selfBefore[frame] += before[stack];
			}
		}
	}
	return Array.from(total, (_, frame) => (
		{ total: total[frame], self: self[frame], totalBefore: totalBefore[frame], selfBefore: selfBefore[frame] }));
}

/**
 * The sum over the stacks that hold a matching frame.
 * @param {Stacks} stacks
 * @param {Uint8Array} matches by frame
 */
export function matchedTotal({ starts, frames, values }, matches) {
	let total = 0;
	for (let stack = 0; stack < values.length; stack++) {
		let at = starts[stack];
		while (at < starts[stack + 1] && !matches[frames[at]])
			at++;
		if (at < starts[stack + 1])
			total += values[stack];
	}
	return total;
}
