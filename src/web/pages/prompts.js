// What the page says around an action: a question before it, and a notice of how it went.
import {fill, h} from "./dom.js";
import {sentence} from "./format.js";

const NOTICE_MS = 10000;
let noticeTimer = null;

export function clearNotice() {
  clearTimeout(noticeTimer);
  fill(document.getElementById("notice"));
}

// A notice goes by itself, because nothing keeps it true.
export function notify(tone, ...text) {
  clearNotice();
  fill(document.getElementById("notice"), h(`p.${tone}`, text));
  noticeTimer = setTimeout(clearNotice, NOTICE_MS);
}

// Runs an action, and says so if it fails. `what` completes the words "Could not ...".
export async function attempt(what, action) {
  clearNotice();
  await action().catch((failure) => notify("bad", `Could not ${what}. ${sentence(failure.message)}`));
}

// Asks in a dialog. The promise resolves to null if the user declines, and otherwise to the text of the `field`, if
// there is one. A field is {label, value, placeholder, required}.
export function ask(view, {question, details, action, tone = "danger", field}) {
  return new Promise((resolve) => {
    const input = field && h("input", {value: field.value, placeholder: field.placeholder, required: field.required && "required", spellcheck: "false"});
    const dialog = h("dialog", {"aria-label": question}, h("form.stack", {method: "dialog"}, h("h2", question),
      details?.map((detail) => detail && h("p.dim", detail)), field && h("label", field.label, input),
      h(".row", h("button.end", {type: "button", onclick: () => dialog.close()}, "Leave it"), h(`button.${tone}`, {value: "yes"}, action))));
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes" ? input?.value.trim() ?? "" : null);
    };
    view.onClose(() => dialog.close());
    document.body.append(dialog);
    dialog.showModal();
  });
}
