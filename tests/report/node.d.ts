// The little of Node.js that the tests use. Not every package of it comes with its types.
declare const process: {
    argv: string[];
    env: Record<string, string | undefined>;
    exitCode: number;
    getuid(): number;
};

declare module "node:assert/strict" {
    export function ok(value: unknown, message?: string): asserts value;
    export function equal(actual: unknown, expected: unknown, message?: string): void;
    export function deepEqual(actual: unknown, expected: unknown, message?: string): void;
    export function match(actual: string, pattern: RegExp): void;
}

declare module "node:child_process" {
    interface Pipe {
        write(text: string): void;
        setEncoding(encoding: "utf8"): Pipe;
        on(event: "data", listener: (text: string) => void): void;
    }
    export function spawn(
        command: string, args: string[], options: {stdio: string[]},
    ): {stdio: Pipe[], on(event: "exit", listener: () => void): void};
    export function execFileSync(
        command: string, args: string[], options: {cwd?: string, env?: typeof process.env, stdio?: string[]},
    ): void;
}

declare module "node:fs" {
    export function mkdirSync(path: string, options: {recursive: true}): void;
    export function mkdtempSync(prefix: string): string;
    export function readFileSync(path: string, encoding: "utf8"): string;
    export function rmSync(path: string, options: {recursive: true, maxRetries: number}): void;
    export function statSync(path: string): {size: number};
    export function writeFileSync(path: string, content: string, encoding?: "latin1"): void;
}

declare module "node:os" {
    export function tmpdir(): string;
}

declare module "node:url" {
    export function pathToFileURL(path: string): URL;
    export function fileURLToPath(url: URL): string;
}
