// Uses a flame graph with a real mouse and keyboard. Each line of input is one of the commands below and its argument.
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const { withPage } = require("./browser.cjs");

// Runs in the page: keeps what the canvas was last given to draw in window.drawn.
function watchCanvas() {
	const watch = (name, note) => {
		const original = CanvasRenderingContext2D.prototype[name];
		CanvasRenderingContext2D.prototype[name] = function (...values) {
			note(this, ...values);
			original.apply(this, values);
		};
	};
	watch("scale", () => window.drawn = []);
	watch("fillRect", (context, left, top, width) => window.drawn.push({ left, top, colour: context.fillStyle,
		isFaded: context.globalAlpha < 1, share: Math.round(100 * (width + 1) / context.canvas.width) }));
	watch("fillText", (_, label) => window.drawn.at(-1).label = label);
	watch("strokeRect", () => window.drawn.at(-1).isSelected = true);
}

withPage(async page => {
	const boxes = async () => (await page.evaluate(() => window.drawn)).filter(box => box.label);
	const find = async label => (await boxes()).find(box => box.label === label);
	const place = async label => {
		const canvas = await (await page.$("#canvas")).boundingBox(), box = await find(label);
		return [canvas.x + box.left + 5, canvas.y + box.top + 5];
	};
	const commands = {
		open: path => page.goto(pathToFileURL(path)),
		prefer: value => page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]),
		width: pixels => page.setViewport({ width: Number(pixels), height: 720 }),
		keys: async keys => {
			for (const key of keys.split(" "))
				await page.keyboard.press(key);
		},
		type: text => page.keyboard.type(text),
		press: selector => page.click(selector),
		choose: index => page.$eval("#choice", (menu, index) => {
			menu.selectedIndex = index;
			menu.dispatchEvent(new Event("change"));
		}, Number(index)),
		click: async label => page.mouse.click(...await place(label)),
		hover: async label => page.mouse.move(...await place(label)),
		screenshot: path => page.screenshot({ path }),

		// These print a line. The levels come from the top down; (faded) and [selected] frames are marked.
		async drawn() {
			const levels = new Map();
			for (const box of (await boxes()).sort((a, b) => a.top - b.top || a.left - b.left)) {
				const text = `${box.label}=${box.share}`;
				levels.set(box.top, [...levels.get(box.top) ?? [], box.isSelected ? `[${text}]` : box.isFaded ? `(${text})` : text]);
			}
			console.log([...levels.values()].map(level => level.join(" ")).join(" / "));
		},
		async text(selector) {
			const texts = await page.$$eval(selector, all => all.map(element => element.innerText));
			console.log(texts.map(text => text.replace(/\s+/g, " ").trim()).join(" | "));
		},
		count: async selector => console.log((await page.$$(selector)).length),
		// Which of red, green and blue is strongest in each frame.
		async tints(labels) {
			const tint = ({ colour }) => {
				const parts = [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));
				return new Set(parts).size === 1 ? "grey" : ["red", "green", "blue"][parts.indexOf(Math.max(...parts))];
			};
			console.log((await Promise.all(labels.split(" ").map(find))).map(tint).join(" "));
		},
		paper: async () => console.log(await page.$eval("body", body => getComputedStyle(body).backgroundColor)),
	};

	await page.evaluateOnNewDocument(watchCanvas);
	for (const line of fs.readFileSync(0, "utf8").split("\n").filter(Boolean)) {
		const [, name, argument] = /^(\w+) ?(.*)$/.exec(line);
		await commands[name](argument);
		await page.evaluate(() => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve))));
	}
});
