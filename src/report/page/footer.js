// The tally, and the command that carries the decisions out.

import { askServer, casesWith, commandFor, ownFolder } from "./decisions.js";
import { copyFrom, element } from "./dom.js";

const failureCount = report.cases.filter(({ status }) => status !== "passed" && status !== "measured").length;

export function refreshFooter() {
  const accepted = casesWith("accepted").length;
  const rejected = casesWith("rejected").length;
  element("tally").textContent = `${accepted} accepted, ${rejected} rejected, ${failureCount - accepted - rejected} left`;
  element("command").value = commandFor(element("folder").value);
  element("copy").disabled = !element("command").value;
}

document.querySelector("footer")?.toggleAttribute("hidden", !report.served && !report.cases.some((own) => own.is_acceptable));
element("by-command").hidden = Boolean(report.served);
element("finish").hidden = !report.served;
element("folder").value = ownFolder();
element("folder").oninput = refreshFooter;
element("copy").onclick = () => copyFrom(element("copy"), element("command"));
element("finish").onclick = async () => {
  // One that cannot be reached has ended already.
  await askServer("finish", null).catch(() => null);
  Object.assign(element("finish"), { disabled: true, textContent: "Finished" });
};
