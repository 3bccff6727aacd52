// What the Rust in ../src exports, as far as the package uses it. It lets the types be checked without that build.

export class Files {
  supply(name: string, bytes: Uint8Array): void;
  refuse(name: string, cause: string): void;
  forget_refusals(): void;
  are_incomplete(): boolean;
  take_wanted(): string[];
  free(): void;
}

export class Picture {
  constructor(width: number, height: number, channelBytes: number, data: Uint8Array);
  static decode(name: string, bytes: Uint8Array): Picture;
  shape(): Uint32Array;
  data(): Uint8Array<ArrayBuffer>;
  encode(name: string): Uint8Array<ArrayBuffer>;
  compare(actual: Picture, tolerance: string): string;
  difference(actual: Picture): Picture | undefined;
  free(): void;
}

export class Scene {
  free(): void;
}

export class Engine {
  load(files: Files, name: string, variant: string | undefined, keys: string, strict: boolean): Scene;
  set(scene: Scene, keys: string): void;
  render(scene: Scene): Picture;
  warnings(scene: Scene): string[];
}

export interface Exports {
  (options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  initSync(options: { module: WebAssembly.Module }): unknown;
  Engine: typeof Engine;
  Files: typeof Files;
  Picture: typeof Picture;
}

/** A new copy of wasm-bindgen's glue, for an instance of its own. */
export default function glue(): Exports;
