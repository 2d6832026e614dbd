import { h, iconButton } from "./dom.js";

/** Open a modal dialog, which closes on Escape and on a press outside it. */
export function openDialog(title, ...children) {
  const dialog = h(
    "dialog",
    {
      "aria-label": title,
      onclose: () => dialog.remove(),
      onclick: (event) => event.target === dialog && dialog.close(),
    },
    h(
      "div",
      {},
      h(
        "header",
        {},
        h("h2", {}, title),
        iconButton("close", "Close", () => dialog.close()),
      ),
      ...children,
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
