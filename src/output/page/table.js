// The table of frames. Only the rows in view exist as elements.
import { byId, make } from "./dom.js";
import { fitName } from "./names.js";
import { formatChange, formatCount, formatShare } from "./numbers.js";

/**
 * @typedef {import("./names.js").Frame} Frame
 * @typedef {import("./stacks.js").Amounts} Amounts
 * @typedef {{ title: string, value: (amounts: Amounts) => number }} Column
 */

const TABLE_ROW_HEIGHT = 22, TABLE_CHARACTER_WIDTH = 7.4;

/** @type {Column[]} */
const AMOUNT_COLUMNS = [
	{ title: "Self", value: amounts => amounts.self },
	{ title: "Total", value: amounts => amounts.total },
];
/** @type {Column[]} */
const CHANGE_COLUMNS = [
	{ title: "Self change", value: amounts => amounts.self - amounts.selfBefore },
	{ title: "Total change", value: amounts => amounts.total - amounts.totalBefore },
];

export class TableView {
	/**
	 * @param {boolean} isComparison
	 * @param {(frame: number) => void} onSelect
	 */
	constructor(isComparison, onSelect) {
		this.isComparison = isComparison;
		this.onSelect = onSelect;
		this.columns = isComparison ? CHANGE_COLUMNS : AMOUNT_COLUMNS;
		this.sortedBy = 0;
		this.descends = true;
		this.scroller = byId("rows");
		/** @type {Frame[]} */
		this.frames = [];
		/** @type {Amounts[]} */
		this.amounts = [];
		/** @type {number[]} */
		this.order = [];
		this.whole = 0;
		this.selected = -1;

		byId("columns").append(...[...this.columns.map(column => column.title), "Frame"].map((title, index) => {
			const button = make("button", {}, title);
			button.onclick = () => this.sortBy(index);
			return make("span", { class: index < this.columns.length ? "number" : "name", role: "columnheader" }, button);
		}));
		this.scroller.addEventListener("scroll", () => this.draw());
		new ResizeObserver(() => this.draw()).observe(this.scroller);
	}

	/**
	 * @param {Frame[]} frames in order of name
	 * @param {Amounts[]} amounts
	 * @param {number} whole
	 * @param {Uint8Array | null} matches
	 */
	show(frames, amounts, whole, matches) {
		this.frames = frames;
		this.amounts = amounts;
		this.whole = whole;
		this.order = [...frames.keys()].filter(frame =>
			amounts[frame].total + amounts[frame].totalBefore > 0 && (!matches || matches[frame]));
		const numberWidth = Math.max(formatCount(whole).length + 9, this.isComparison ? 16 : 0) * TABLE_CHARACTER_WIDTH;
		byId("table").style.setProperty("--number-width", `${numberWidth}px`);
		byId("rows-height").style.height = `${this.order.length * TABLE_ROW_HEIGHT}px`;
		this.sort();
	}

	/** @param {number} index of a column; the one after the numbers is the name */
	sortBy(index) {
		this.descends = index === this.sortedBy ? !this.descends : index < this.columns.length;
		this.sortedBy = index;
		this.sort();
	}

	sort() {
		const column = this.columns[this.sortedBy], sign = this.descends ? -1 : 1, frames = this.frames;
		if (column) {
			const values = Float64Array.from(this.amounts.map(column.value));
			this.order.sort((left, right) => sign * (values[left] - values[right]) || left - right);
		} else {
			const symbols = frames.map(frame => frame.symbol.toLowerCase());
			this.order.sort((left, right) => symbols[left] === symbols[right] ? left - right :
				symbols[left] < symbols[right] ? -sign : sign);
		}
		[...byId("columns").children].forEach((heading, index) => heading.setAttribute("aria-sort",
			index !== this.sortedBy ? "none" : this.descends ? "descending" : "ascending"));
		this.scroller.scrollTop = 0;
		this.draw();
	}

	/** @param {number} value */
	makeCell(value) {
		const cell = make("span", { class: "number", role: "gridcell" }, this.isComparison ? formatChange(value) :
			`${formatCount(value)} ${formatShare(value, this.whole, 1).padStart(6)}`);
		if (this.isComparison && value)
			cell.classList.add(value > 0 ? "grew" : "shrank");
		cell.style.setProperty("--share", formatShare(Math.abs(value), this.whole));
		return cell;
	}

	draw() {
		const first = Math.floor(this.scroller.scrollTop / TABLE_ROW_HEIGHT);
		const visible = this.order.slice(first, first + Math.ceil(this.scroller.clientHeight / TABLE_ROW_HEIGHT) + 1);
		const room = Math.floor((byId("columns").lastElementChild?.clientWidth ?? 0) / TABLE_CHARACTER_WIDTH) - 1;
		byId("rows-height").replaceChildren(...visible.map((frame, index) => {
			const { name, module, symbol } = this.frames[frame];
			const label = symbol.length > room ? fitName(this.frames[frame], room) : symbol;
			const row = make("div", { class: "row", role: "row", "aria-selected": String(frame === this.selected) },
				...this.columns.map(column => this.makeCell(column.value(this.amounts[frame]))),
				make("span", { class: "name", role: "gridcell", title: name }, label, make("small", {}, module)));
			row.style.top = `${(first + index) * TABLE_ROW_HEIGHT}px`;
			row.onclick = () => this.onSelect(frame);
			return row;
		}));
	}

	/** @param {number} frame */
	select(frame) {
		this.selected = frame;
		this.draw();
	}

	/** @param {number} down 1 or -1 */
	step(down) {
		const index = Math.min(Math.max(this.order.indexOf(this.selected) + down, 0), this.order.length - 1);
		const top = index * TABLE_ROW_HEIGHT, lowest = top + TABLE_ROW_HEIGHT - this.scroller.clientHeight;
		if (index < 0)
			return;
		this.scroller.scrollTop = Math.min(Math.max(this.scroller.scrollTop, lowest), top);
		this.onSelect(this.order[index]);
	}
}
