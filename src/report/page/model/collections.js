// Small operations on numbers, lists and maps.

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
    return Math.max(least, Math.min(value, most));
}

/**
 * @template Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => number} measure
 */
export function sum(items, measure) {
    let total = 0;
    for (const item of items) total += measure(item);
    return total;
}

/**
 * @template Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => number} measure
 * @param {number} least The result if no item has more.
 */
export function greatest(items, measure, least = 0) {
    let most = least;
    for (const item of items) most = Math.max(most, measure(item));
    return most;
}

/**
 * A copy with the largest first.
 * @template Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => number} measure
 */
export function ranked(items, measure) {
    return [...items].sort((a, b) => measure(b) - measure(a));
}

/**
 * The key's value, which is made at the first use.
 * @template Key, Value
 * @param {Map<Key, Value>} map
 * @param {Key} key
 * @param {() => Value} make
 */
export function obtain(map, key, make) {
    let value = map.get(key);
    if (value === undefined) map.set(key, (value = make()));
    return value;
}

/**
 * @template Key, Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => Key} keyOf
 */
export function groupBy(items, keyOf) {
    /** @type {Map<Key, Item[]>} */
    const groups = new Map();
    for (const item of items) obtain(groups, keyOf(item), () => /** @type {Item[]} */ ([])).push(item);
    return groups;
}

/**
 * @template Key
 * @param {Map<Key, number>} totals
 * @param {Key} key
 * @param {number} amount
 */
export function addTo(totals, key, amount) {
    totals.set(key, (totals.get(key) || 0) + amount);
}
