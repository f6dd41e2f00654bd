// The colour of each frame, and the legend that explains it.
import { languageOf, moduleOf, NO_MODULE } from "./names.js";

/**
 * @typedef {import("./names.js").Frame} Frame
 * @typedef {import("./stacks.js").Amounts} Amounts
 *
 * @typedef {object} Palette
 * @property {(frame: number, amounts: Amounts) => string} colour
 * @property {[string, string][]} legend pairs of a colour and its meaning
 */

// Neighbours in this list are far apart, so that the largest groups are the easiest to tell apart.
const HUES = [28, 205, 125, 335, 52, 265, 172, 2, 88, 298];

/** @param {string} text */
function hashOf(text) {
	let hash = 0x811c9dc5;
	for (let at = 0; at < text.length; at++)
		hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
	return (hash ^ hash >>> 15) >>> 0;
}

/**
 * @param {number} hue
 * @param {number} strength from 0, which is grey, to 1
 * @param {boolean} isDark
 * @param {number} shade from -1 to 1, to tell neighbours apart
 */
function tint(hue, strength, isDark, shade = 0) {
	const lightness = (isDark ? 25 + 7 * strength : 88 - 14 * strength) + 3 * shade;
	return `hsl(${hue} ${(isDark ? 55 : 80) * strength}% ${lightness}%)`;
}

/** @param {boolean} isDark */
export function neutralColour(isDark) {
	return tint(0, 0, isDark);
}

/**
 * @param {Frame[]} frames
 * @param {Amounts[]} amounts
 * @param {(frame: Frame) => string} groupOf
 * @param {boolean} isDark
 * @returns {Palette}
 */
function paletteOfGroups(frames, amounts, groupOf, isDark) {
	const groups = frames.map(groupOf);
	/** @type {Map<string, number>} */
	const sizes = new Map();
	groups.forEach((group, frame) => sizes.set(group, (sizes.get(group) ?? 0) + amounts[frame].self));
	const largest = [...sizes].sort((left, right) => right[1] - left[1]).slice(0, HUES.length).map(([group]) => group);
	const colour = (/** @type {string} */ group, shade = 0) => {
		if (group === NO_MODULE)
			return tint(0, 0, isDark, shade);
		const rank = largest.indexOf(group);
		return rank >= 0 ? tint(HUES[rank], 1, isDark, shade) : tint(hashOf(group) % 360, 0.4, isDark, shade);
	};
	return {
		colour: frame => colour(groups[frame], hashOf(frames[frame].name) % 3 - 1),
		legend: largest.map(group => [colour(group), group]),
	};
}

/**
 * @param {boolean} isDark
 * @returns {Palette}
 */
function paletteOfChange(isDark) {
	const colour = (/** @type {number} */ before, /** @type {number} */ after) =>
		tint(after > before ? 4 : 212, Math.sqrt(Math.abs(after - before) / Math.max(before, after)), isDark);
	return {
		colour: (_, amounts) => colour(amounts.totalBefore, amounts.total),
		legend: [[colour(1, 0), "gone"], [colour(2, 1), "halved"], [colour(1, 1), "the same"],
			[colour(1, 2), "doubled"], [colour(0, 1), "new"]],
	};
}

/**
 * @param {string} scheme change, module, language or name
 * @param {Frame[]} frames
 * @param {Amounts[]} amounts by frame
 * @param {boolean} isDark
 * @returns {Palette}
 */
export function makePalette(scheme, frames, amounts, isDark) {
	if (scheme === "change")
		return paletteOfChange(isDark);
	if (scheme === "language")
		return paletteOfGroups(frames, amounts, languageOf, isDark);
	if (scheme === "module")
		return paletteOfGroups(frames, amounts, moduleOf, isDark);
	return {
		colour(frame) {
			const hash = hashOf(frames[frame].name);
			return tint(8 + hash % 44, 1, isDark, (hash >>> 8) % 3 - 1);
		},
		legend: [],
	};
}
