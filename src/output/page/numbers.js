// Numbers, as the page shows them.

const GROUPED = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} value */
export function formatCount(value) {
	return (Math.abs(value) > Number.MAX_SAFE_INTEGER ? "≈" : "") + GROUPED.format(value);
}

/**
 * @param {number} value
 * @param {number} whole
 * @param {number} decimals
 */
export function formatShare(value, whole, decimals = 2) {
	return `${(whole ? 100 * value / whole : 0).toFixed(decimals)}%`;
}

/** @param {number} change */
export function formatChange(change) {
	return Math.abs(change) < 0.5 ? "0" : (change > 0 ? "+" : "") + formatCount(change);
}

/**
 * @param {number} before
 * @param {number} after
 */
export function formatComparison(before, after) {
	const growth = before ? `, ${after > before ? "+" : ""}${formatShare(after - before, before, 1)}` : "";
	return `${formatCount(before)} → ${formatCount(after)} (${formatChange(after - before)}${growth})`;
}
