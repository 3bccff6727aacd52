/** A file's content. */
export type Bytes = ArrayBuffer | ArrayBufferView | Blob;

/** A path in Node, a URL in a browser, or the file's content. */
export type Source = string | URL | Bytes;

/** A scene file's dotted keys, such as `camera.azimuth`, and their values. */
export type Settings = Record<string, any>;

export interface Options {
  /** Width and height in pixels. */
  size?: readonly number[];
  /** An image that lights the scene. */
  environment?: Source;
  settings?: Settings;
  /** One of a scene file's `[[variant]]` tables. */
  variant?: string;
  /** What a source that is given as bytes is called. A scene file's name ends in `.toml`, and a shader's in `.wgsl`. */
  name?: string;
  /** The files that such a source refers to, by their paths from it. */
  files?: Record<string, Bytes> | ((path: string) => Bytes | undefined | Promise<Bytes | undefined>);
  /** In Node, the only folder that may be read. By default it is the checkout that holds the source. */
  assetRoot?: string;
  /** Refuses an invalid file that would otherwise be repaired, with a warning. */
  strict?: boolean;
}

/** Display values with straight alpha, PQ, or premultiplied linear light. */
export type Data = Uint8ClampedArray | Uint8Array | Uint16Array | Float32Array;

/** Red, green, blue and alpha for each pixel, top row first. An `ImageData` is one. */
export interface Picture<T extends Data = Data> {
  width: number;
  height: number;
  data: T;
}

export interface Rendered<T extends Data = Uint8ClampedArray<ArrayBuffer>> extends Picture<T> {
  /** The ways in which it is not drawn as its files ask. */
  warnings: string[];
}

/** A scene that stays loaded between frames. */
export interface Scene {
  /** Changes keys. A change that is refused leaves the scene as it was. */
  set(settings: Settings): Promise<void>;
  /** Draws on the calling thread. */
  render(): Rendered;
  /** Draws a scene whose `image.display` is `"pq"` or `"extended"`. */
  renderHdr(): Rendered<Uint16Array | Float32Array>;
  /** Gives its memory back now, and not when it is collected. */
  free(): void;
}

export type Tolerance = "exact" | "parity" | "marched" | "driver";

export interface Comparison {
  pass: boolean;
  pixels: number;
  /** Pixels that differ at all. */
  differing: number;
  /** Pixels that differ by more than one level; for floats, by more than 1% of (value + 0.01). */
  overOne: number;
  /** The greatest difference in any channel: in levels, or for floats in their own unit. */
  max: number;
  /** The column and row of the worst pixel. */
  worst: [number, number] | null;
  /** Each bound of the tolerance that is broken. */
  reasons: string[];
}

/** An input was refused. The message names the file and the cause. */
export class DiptychError extends Error {}

/** Loads a model in the studio, a scene file or a shader. */
export function load(source: Source, options?: Options): Promise<Scene>;

/** Loads one, and draws it once. */
export function render(source: Source, options?: Options): Promise<Rendered>;

/** Compares two pictures or image files. It rejects if their sizes or depths differ. */
export function compare(expected: Picture | Source, actual: Picture | Source, tolerance?: Tolerance): Promise<Comparison>;

/** The bytes of an image file. Only floats go in an EXR. */
export function encode(picture: Picture, format?: "png" | "jpg" | "webp" | "tga" | "exr"): Promise<Uint8Array<ArrayBuffer>>;
