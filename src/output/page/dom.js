// Small helpers for the page's elements. Names come from a traced program, so they only ever become text nodes.

/** @param {string} id */
export function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes, ...children) {
	const element = document.createElement(tag);
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	element.append(...children);
	return element;
}

/** @param {string} id of a toggle button */
export function isPressed(id) {
	return byId(id).getAttribute("aria-pressed") === "true";
}

/**
 * @param {string} id
 * @param {boolean} pressed
 */
export function setPressed(id, pressed) {
	byId(id).setAttribute("aria-pressed", String(pressed));
}

/**
 * @param {string} id
 * @param {boolean} enabled
 */
export function setEnabled(id, enabled) {
	byId(id).toggleAttribute("disabled", !enabled);
}
