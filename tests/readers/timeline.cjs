// usage: timeline FILE...
// Opens trace-event files in the engine of Chrome's DevTools and in speedscope, and prints each track as they nest it.
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const { withPage } = require("./browser.cjs");

global.DOMRect = class {}; // which the engine expects of a browser
const urlOf = name => pathToFileURL(require.resolve(name)).href;

async function readInDevTools(events) {
	const { TraceModel } = await import(urlOf("@paulirish/trace_engine/models/trace/trace.js"));
	const model = TraceModel.Model.createWithAllHandlers();
	await model.parse(events);
	const { Meta, Renderer } = model.parsedTrace().data;
	const nest = nodes => [...nodes].map(node => node.entry.name + (node.children.length ? ` {${nest(node.children)}}` : "")).join(", ");
	return [...Renderer.processes].flatMap(([pid, { threads }]) => [...threads.values()].filter(thread => thread.tree).map(
		thread => `${Meta.processNames.get(pid).args.name} / ${thread.name}: ${nest(thread.tree.roots)}`));
}

// Runs in the page: speedscope saves what it has read as its own format, through a blob.
function saveFromSpeedscope() {
	return new Promise(resolve => {
		URL.createObjectURL = blob => {
			resolve(blob.text());
			return "";
		};
		HTMLAnchorElement.prototype.click = () => {};
		[...document.querySelectorAll("div")].findLast(element => element.textContent.endsWith("Export")).click();
	});
}

function nestSpeedscope({ shared, profiles }) {
	return profiles.map(({ name, events }) => {
		const text = events.map(({ type, frame }) => type === "O" ? `${shared.frames[frame].name.replace(/ \{.*/, "")} {` : "}, ");
		return `${name.replace(/ \(pid .*\)/, "")}: ${text.join("").replaceAll(" {}", "").replaceAll(", }", "}").slice(0, -2)}`;
	});
}

withPage(async page => {
	for (const path of process.argv.slice(2)) {
		await page.goto(urlOf("speedscope/dist/release/index.html"));
		const events = JSON.parse(fs.readFileSync(path, "utf8")).traceEvents;
		const tracks = await readInDevTools(events);
		tracks.forEach(track => console.log(`devtools: ${track}`));

		await (await page.waitForSelector("input[type=file]")).uploadFile(path);
		await page.waitForFunction(() => document.title !== "speedscope" && document.body.textContent.includes("Export"));
		nestSpeedscope(JSON.parse(await page.evaluate(saveFromSpeedscope))).forEach(track => console.log(`speedscope: ${track}`));
	}
});
