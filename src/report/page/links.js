// The address's fragment, which says what is shown: `#CASE?view=slider&zoom=8&at=10,20&path=gpu`, or `#?group=0`.

/** @type {View} */
export const FIRST_VIEW = { mode: "beside", zoom: null, centre: [0, 0] };

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @returns {Place} */
export function linkedPlace() {
  const [name, query] = location.hash.slice(1).split("?");
  const given = new URLSearchParams(query);
  if (given.has("group")) return { group: Number(given.get("group")) };
  const [x = 0, y = 0] = (given.get("at") ?? "").split(",").map((number) => Number(number) || 0);
  const zoom = Number(given.get("zoom"));
  /** @type {View} */
  const view = { mode: given.get("view") ?? FIRST_VIEW.mode, zoom: zoom > 0 ? zoom : null, centre: [x, y] };
  return name ? { title: decoded(name), path: given.get("path"), view } : null;
}

/** @param {number} group */
export const linkToGroup = (group) => `#?group=${group}`;

/** @param {string} title @param {View} view @param {string | null} path */
export function linkToCase(title, view = FIRST_VIEW, path = null) {
  const parts = [
    view.mode !== FIRST_VIEW.mode && `view=${view.mode}`,
    view.zoom && `zoom=${Number(view.zoom.toPrecision(4))}&at=${view.centre.map((at) => Number(at.toFixed(2)))}`,
    path && `path=${encodeURIComponent(path)}`,
  ].filter(Boolean);
  const name = encodeURIComponent(title).replaceAll("%2F", "/").replaceAll("%40", "@");
  return `#${name}${parts.length ? "?" : ""}${parts.join("&")}`;
}
