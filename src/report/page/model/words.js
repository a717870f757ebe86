// Writes quantities and lists for people to read.

const wholeNumbers = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});

/** @param {number} value */
export function number(value) {
    return wholeNumbers.format(value);
}

/**
 * About three digits, with no zeros at the end of the fraction.
 * @param {number} value
 */
export function rounded(value) {
    return value >= 100 ? number(value) : String(Number(value.toPrecision(value < 1 ? 2 : 3)));
}

/** @param {number} ms */
export function duration(ms) {
    return ms >= 1000 ? `${rounded(ms / 1000)} s` : `${rounded(ms)} ms`;
}

/** @param {number} bytes */
export function size(bytes) {
    const units = ["B", "KiB", "MiB", "GiB", "TiB"];
    const power = bytes < 1 ? 0 : Math.min(Math.floor(Math.log2(bytes) / 10), units.length - 1);
    return `${rounded(bytes / 1024 ** power)} ${units[power]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
    const value = whole ? (100 * part) / whole : 0;
    return value > 0 && value < 1 ? "<1%" : `${Math.round(value)}%`;
}

/**
 * @param {number} amount
 * @param {string} one
 * @param {string} many
 */
export function counted(amount, one, many = `${one}s`) {
    return `${number(amount)} ${amount === 1 ? one : many}`;
}

/**
 * "a, b and c"
 * @param {string[]} items
 */
export function listed(items) {
    return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items[items.length - 1]}`;
}
