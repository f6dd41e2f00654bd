// What a frame's name says: its module, its language, and the shorter forms that keep the function's own name.

/**
 * @typedef {object} Frame
 * @property {string} name module`function, or any text that a script made
 * @property {string} module empty if there is none
 * @property {string} symbol the rest of the name
 * @property {string} prefix the symbol's first word, if many others start with it too, as with Perl_; else empty
 */

export const NO_MODULE = "(none)";
const COMMON_PREFIX_USES = 8;

/**
 * @param {string[]} names
 * @returns {Frame[]}
 */
export function parseFrames(names) {
	/** @type {Map<string, number>} */
	const uses = new Map();
	const frames = names.map(name => {
		const at = name.indexOf("`"), symbol = name.slice(at > 0 ? at + 1 : 0);
		const prefix = /^_*[A-Za-z0-9]+_(?=[A-Za-z])/.exec(symbol)?.[0] ?? "";
		uses.set(prefix, (uses.get(prefix) ?? 0) + 1);
		return { name, module: name.slice(0, Math.max(at, 0)), symbol, prefix };
	});
	for (const frame of frames)
		frame.prefix = (uses.get(frame.prefix) ?? 0) >= COMMON_PREFIX_USES ? frame.prefix : "";
	return frames;
}

/**
 * A module in brackets is no file: it names the kind of code, as [jit] does.
 * @param {Frame} frame
 */
export function languageOf({ module, symbol }) {
	if (symbol === "[unknown]" || symbol === "[stack cut]")
		return "unknown";
	if (!module)
		return "script or label";
	if (module.startsWith("[") && module.endsWith("]"))
		return module.slice(1, -1);
	return /::|\(|^_Z|^_R[A-Z]/.test(symbol) ? "C++ or Rust" : "C";
}

/**
 * ns::Class<T>::method(int) const becomes ns::Class::method.
 * @param {string} symbol
 */
function withoutArguments(symbol) {
	let kept = "", depth = 0;
	for (const [token] of symbol.matchAll(/operator(?:\(\)|[<>=-]+)|[^]/gu)) {
		if (token === "<" || token === "(")
			depth++;
		else if (depth && (token === ">" || token === ")"))
			depth--;
		else if (!depth)
			kept += token;
	}
	return kept.replace(/ const$/, "").trim() || symbol;
}

/**
 * The longest form of the name that fits. The module goes first, then arguments, then scopes from the left, and then
 * a library's prefix.
 * @param {Frame} frame
 * @param {number} room in characters
 */
export function fitName({ name, module, symbol, prefix }, room) {
	if (name.length <= room)
		return name;
	let text = symbol === "[unknown]" && module ? `[${module}]` : symbol;
	if (text.length > room)
		text = withoutArguments(text);
	// A dot may start a compiler's suffix, as in parse.part.0, and a slash Erlang's arity.
	const scopes = /:+(?=\D)|\/(?=\D)|\.(?!part|isra|cold|constprop|lto|llvm|so\b)(?=[^\d.]{4})/g;
	const whole = text;
	for (let scope; text.length > room && (scope = scopes.exec(whole));)
		text = whole.slice(scope.index + scope[0].length);
	if (text.length > room && prefix && text.startsWith(prefix))
		text = `…${text.slice(prefix.length)}`;
	return text.length <= room ? text : `${text.slice(0, room - 1)}…`;
}

/**
 * The file of native code. A name that a script made has its package instead, as in Pod::Man::output or lists:map/2.
 * @param {Frame} frame
 */
export function moduleOf({ module, symbol }) {
	return module || symbol.slice(0, Math.max(symbol.lastIndexOf(":"), 0)).replace(/:$/, "") || NO_MODULE;
}
