// What `html.rs` and `page.html` give the scripts.

type Pixel = [x: number, y: number];

interface PageCheck {
  path: string;
  /** Paths in the output folder. */
  expected: string | null;
  actual: string | null;
  difference: string | null;
  heat_map: string | null;
  truth?: string;
  comparison: { worst: Pixel | null } | null;
}

interface PageCase {
  title: string;
  status: string;
  facts: { label: string; text: string }[];
  warnings: string[];
  checks: PageCheck[];
  worst: Pixel | null;
  /** Whether the expected picture is the path tracer's, and no golden. */
  shows_truth: boolean;
}

declare const report: { totals: string; coverage: string; cases: PageCase[] };

/** The element with an id. */
type PageElement<Id> = Id extends "canvas" ? HTMLCanvasElement : Id extends "filter" | "slider" ? HTMLInputElement : HTMLElement;
