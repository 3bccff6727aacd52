// What `html.rs` gives the modules, and the types that they share.

type Point = [x: number, y: number];
type PictureKind = "expected" | "actual" | "difference" | "heat_map" | "truth";
type Decision = "accepted" | "rejected";
type Allowance = Record<"mean" | "patch" | "outline", number>;

/** Its pictures are paths in the output folder. */
interface PageCheck extends Partial<Record<PictureKind, string | null>> {
  path: string;
  comparison: { worst: Point | null } | null;
}

interface PageCase {
  title: string;
  status: string;
  facts: { label: string; text: string }[];
  /** Those that have pictures. */
  checks: PageCheck[];
  budget: { allowed: Allowance; measured: Allowance } | null;
  /** The variables of the user's shaders at the probed pixel. */
  values: string[];
  /** How much it has changed, in words. */
  amount: string;
  is_acceptable: boolean;
  /** Why not, if a reviewer would expect it to be. */
  refusal: string | null;
  /** Whether the expected picture is the path tracer's, and no golden. */
  shows_truth: boolean;
}

/** Cases with one cause, or without a cause one case. */
interface PageGroup {
  cause: string | null;
  cases: number[];
}

declare const report: {
  /** A hash of the run's results and pictures. */
  id: string;
  totals: string;
  notes: string[];
  cases: PageCase[];
  groups: PageGroup[];
  legends: Partial<Record<PictureKind, [label: string, color: number[]][]>>;
  /** What has been decided so far, if `review --open` serves the page. */
  served: Record<number, Decision> | null;
};

/** The base64 of each picture whose script has run. */
declare const encodedPictures: Map<string, string>;

interface Picture {
  bitmap: ImageBitmap;
  isHdr: boolean;
  /** The greatest value of a channel. */
  white: number;
  /** Its red, green, blue and alpha as they are stored; null outside it. */
  pixel(at: Point): number[] | null;
}

/** How a check is looked at. A link holds this. */
interface View {
  mode: string;
  /** Screen pixels for each of the picture's; null to fit it. */
  zoom: number | null;
  centre: Point;
}

type Place = { group: number } | { title: string; path: string | null; view: View } | null;

type PageElement<Id> = Id extends "canvas"
  ? HTMLCanvasElement
  : Id extends "filter" | "slider" | "folder" | "command"
    ? HTMLInputElement
    : HTMLButtonElement;
