// Headless Chromium with no network, for the readers that need a browser.
const puppeteer = require("puppeteer-core");

// Calls use(page). Any error on the page, and any request for something other than a file, fails the process.
exports.withPage = async use => {
	const browser = await puppeteer.launch({
		executablePath: "/usr/bin/chromium",
		pipe: true,
		timeout: 0,
		args: ["--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-proxy-server",
			"--host-resolver-rules=MAP * ~NOTFOUND"],
	});
	const fail = reason => {
		console.error(reason);
		process.exitCode = 1;
	};
	try {
		const page = await browser.newPage();
		page.setDefaultTimeout(0);
		page.on("pageerror", fail);
		page.on("request", request => /^(file|data|blob):/.test(request.url()) || fail(`request for ${request.url()}`));
		await page.setViewport({ width: 1400, height: 720 });
		await use(page);
	} finally {
		await browser.close();
	}
};
