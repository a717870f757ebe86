// The types of the events that the page reads. docs/event-log.md says what each field means.

/**
 * @typedef {object} Place
 * @property {number} method
 * @property {number} bci
 * @property {number} [line]
 * @property {[number, number, number][]} [callers]
 */

/**
 * @typedef {object} Start
 * @property {"start"} event
 * @property {number} t
 * @property {string} kiln
 * @property {string} [java_version]
 * @property {number} epoch_ms
 * @property {number} cores
 * @property {string[]} options
 * @property {string} [command]
 * @property {string} [class_path]
 */

/** @typedef {{event: "booted", t: number}} Booted */
/** @typedef {{event: "exit", t: number, cpu_ms: number}} Exit */
/** @typedef {{event: "thread", t: number, id: number, name?: string}} Thread */

/**
 * @typedef {object} Method
 * @property {"method"} event
 * @property {number} t
 * @property {number} id
 * @property {string} name
 * @property {string} class
 * @property {string} descriptor
 * @property {string} [file]
 * @property {number} [line]
 * @property {boolean} [jdk]
 * @property {boolean} [hidden]
 */

/**
 * @typedef {object} Compile
 * @property {"compile"} event
 * @property {number} t
 * @property {number} [ms]
 * @property {number} compile
 * @property {number} tier
 * @property {number} method
 * @property {number} [osr_bci]
 * @property {number} [osr_line]
 * @property {string} [purpose]
 * @property {string} [trigger]
 * @property {number} [calls]
 * @property {number} [loop_trips]
 * @property {number} [tier1_ms]
 * @property {boolean} [cached]
 * @property {string} [failure]
 * @property {Record<string, number>} [phases]
 * @property {number} [bytes]
 * @property {number} [inlined_bytes]
 * @property {number} [code_bytes]
 * @property {Record<string, {built: number, left: number, in_loops: number}>} [checks]
 * @property {Record<string, number>} [optimizations]
 */

/**
 * @typedef {object} Verdict
 * @property {number} t
 * @property {number} compile
 * @property {number} tier
 * @property {number} within
 * @property {string} cause
 * @property {string} reason
 * @property {number} [frequency]
 */

/**
 * @typedef {object} InlineFields
 * @property {"inline"} event
 * @property {number} callee
 * @property {number} bytes
 * @property {boolean} [inlined]
 * @property {number} [copy]
 * @property {{class: string, share: number}[]} [receivers]
 * @property {number} [other_receivers]
 */

/**
 * @typedef {object} LoopFields
 * @property {"loop"} event
 * @property {boolean} [innermost]
 * @property {[number, number]} [lines]
 * @property {number} [array_accesses]
 * @property {boolean} [vectorized]
 * @property {number} [lanes]
 * @property {string} [by]
 * @property {Place} [obstacle]
 * @property {string[]} [llvm]
 */

/** @typedef {{event: "allocation", class: string, removed?: boolean, escape?: Place}} AllocationFields */

/** @typedef {Place & Verdict & InlineFields} Inline */
/** @typedef {Place & Verdict & LoopFields} Loop */
/** @typedef {Place & Verdict & AllocationFields} Allocation */
/** @typedef {Inline | Loop | Allocation} Decision */

/**
 * @typedef {object} DeoptimizationFields
 * @property {"deoptimization"} event
 * @property {number} t
 * @property {number} compile
 * @property {number} compiled
 * @property {string} cause
 * @property {string} reason
 * @property {number} [count]
 * @property {(Place & {reason: string})[]} [suspects]
 */

/** @typedef {Place & DeoptimizationFields} Deoptimization */

/**
 * @typedef {object} Code
 * @property {"code"} event
 * @property {number} t
 * @property {string} action
 * @property {number} compile
 * @property {string} [reason]
 */

/**
 * @typedef {object} Assumption
 * @property {"assumption"} event
 * @property {number} t
 * @property {number} compile
 * @property {string} reason
 * @property {string} [class]
 * @property {number} [callee]
 * @property {string} [supertype]
 */

/** @typedef {{event: "cache", t: number, action: string, kind: string, count?: number, reason?: string}} Cache */
/** @typedef {{event: "class_load", t: number, cached?: boolean}} ClassLoad */
/** @typedef {{eden: number, survivor: number, old: number}} Heap */

/**
 * @typedef {object} Collection
 * @property {"gc"} event
 * @property {number} t
 * @property {number} ms
 * @property {string} kind
 * @property {string} reason
 * @property {Heap} before
 * @property {Heap} after
 * @property {number[]} [ages]
 */

/** @typedef {keyof Heap | "metaspace" | "code_cache" | "direct"} Area */
/** @typedef {{event: "memory", t: number, heap_max: number} & Record<Area, {used: number}>} Memory */

/**
 * @typedef {object} FrameFields
 * @property {"frame"} event
 * @property {number} t
 * @property {number} id
 * @property {number} [caller]
 * @property {number} [tier]
 * @property {number} [compile]
 * @property {boolean} [inlined]
 */

/** @typedef {Place & FrameFields} FrameEvent */

/**
 * @typedef {object} Sample
 * @property {"sample"} event
 * @property {number} t
 * @property {number} ms
 * @property {number} thread
 * @property {string} state
 * @property {number} [count]
 * @property {number} [frame]
 * @property {number} [offset]
 */

/** @typedef {{lines: string[], origins: number[], offsets?: number[]}} ListingText */

/**
 * @typedef {object} Listing
 * @property {"listing"} event
 * @property {number} t
 * @property {number} compile
 * @property {{method: number, within?: number, bci: number, line?: number}[]} copies
 * @property {([number, number, number] | null)[]} origins
 * @property {ListingText} [ir]
 * @property {ListingText} [llvm]
 * @property {ListingText} [assembly]
 */

/**
 * @typedef {object} Instruction
 * @property {number} bci
 * @property {number} [line]
 * @property {string} text
 * @property {number} [taken]
 * @property {number} [not_taken]
 * @property {number[]} [cases]
 * @property {number} [count]
 * @property {{class: string, count: number}[]} [types]
 * @property {number} [other_types]
 * @property {boolean} [saw_null]
 * @property {boolean} [saw_exception]
 * @property {string[]} [traps]
 */

/** @typedef {{event: "bytecode", t: number, method: number, code: Instruction[]}} Bytecode */

/**
 * @typedef {Start | Booted | Exit | Thread | Method | Compile | Decision | Deoptimization | Code | Cache | ClassLoad |
 *     Assumption | Collection | Memory | FrameEvent | Sample | Listing | Bytecode} LogEvent
 */

/**
 * A line that does not parse is skipped: a run that is killed may leave half of one.
 * @param {string} text
 */
export function parseEvents(text) {
    /** @type {LogEvent[]} */
    const events = [];
    for (const line of text.split("\n")) {
        try {
            if (line) events.push(JSON.parse(line));
        } catch (error) {
            if (!(error instanceof SyntaxError)) throw error;
        }
    }
    return events;
}

/**
 * @template {LogEvent["event"]} Kind
 * @param {LogEvent[]} events
 * @param {Kind} kind
 */
export function ofKind(events, kind) {
    return /** @type {Extract<LogEvent, {event: Kind}>[]} */ (events.filter(event => event.event === kind));
}

/**
 * @param {LogEvent} event
 * @returns {event is Decision}
 */
export function isDecision(event) {
    return event.event === "inline" || event.event === "loop" || event.event === "allocation";
}

/**
 * A place and its inlined callers, innermost first.
 * @param {Place} place
 * @returns {Place[]}
 */
export function chainOf(place) {
    return [place, ...(place.callers || []).map(([method, bci, line]) => ({method, bci, line}))];
}

/** @param {{line?: number}} place */
export function hasLine(place) {
    return place.line !== undefined && place.line > 0;
}
