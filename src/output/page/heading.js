// The head of the page: what was traced, where and when, and what was lost.
import { byId, make } from "./dom.js";
import { formatCount } from "./numbers.js";

/**
 * @typedef {object} Run Integers are strings where a double would round them.
 * @property {string} title
 * @property {string} facts its host, start, duration and command
 * @property {number | string} drops
 * @property {number | string} faults
 * @property {number | string} gaps
 * @property {string[]} causes of the gaps
 */

/** @param {Run[]} runs one, or the earlier and the later of a comparison */
export function showHeading(runs) {
	const prefixes = runs.length > 1 ? ["Before: ", "After: "] : [""];
	document.title = byId("title").textContent = runs[runs.length - 1].title;
	/** @type {string[]} */
	const losses = [];
	runs.forEach((run, index) => {
		byId("runs").append(make("p", { title: run.facts }, prefixes[index] + run.facts));

		const counts = Object.entries({ drops: run.drops, faults: run.faults, gaps: run.gaps })
			.filter(([, count]) => count).map(([kind, count]) => `${kind} ${formatCount(Number(count))}`);
		if (counts.length)
			losses.push(prefixes[index].toLowerCase() + counts.join(", "));
		const causes = [...run.causes, ...run.drops ? ["Drops are firings that did not fit a buffer."] : [],
			...run.faults ? ["Faults are clauses that were abandoned at an error."] : []];
		byId("losses").lastElementChild?.append(...causes.map(cause => make("li", {}, prefixes[index] + cause)));
	});
	byId("losses").hidden = !losses.length;
	byId("losses").firstElementChild?.append(`Incomplete: ${losses.join("; ")}`);
}
