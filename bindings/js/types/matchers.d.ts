export interface GoldenOptions {
  /** `"exact"` by default. */
  tolerance?: "exact" | "parity" | "marched" | "driver";
}

export interface GoldenMatchers<R> {
  /** Holds a picture against a golden `.png` or `.exr`, whose path starts from the test file's folder. */
  toMatchGolden(golden: string | URL, options?: GoldenOptions): R;
  /** Runs `diptych test` on the CPU for the path of a scene file, a model, a shader or a folder. */
  toMatchItsGoldens(): R;
}

export interface MatcherResult {
  pass: boolean;
  message(): string;
}

/** Give these to `expect.extend`. */
export const matchers: {
  toMatchGolden(received: unknown, golden: string | URL, options?: GoldenOptions): MatcherResult;
  toMatchItsGoldens(received: unknown): MatcherResult;
};

declare module "vitest" {
  interface Matchers<T = any> extends GoldenMatchers<void> {}
}

declare module "expect" {
  interface Matchers<R extends void | Promise<void>, T = unknown> extends GoldenMatchers<R> {}
}

declare global {
  namespace jest {
    interface Matchers<R, T = {}> extends GoldenMatchers<R> {}
  }
}
