// A file dropped anywhere on the page is a query.

import { askAbout } from "./views/search.js";

export function watchDrops() {
  const veil = document.getElementById("drop");
  const hasFile = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragenter", (event) => (veil.hidden = !hasFile(event)));
  addEventListener("dragover", (event) => hasFile(event) && event.preventDefault());
  veil.addEventListener("dragleave", () => (veil.hidden = true));
  addEventListener("drop", (event) => {
    if (!hasFile(event)) return;
    event.preventDefault();
    veil.hidden = true;
    askAbout(event.dataTransfer.files[0]);
  });
}
