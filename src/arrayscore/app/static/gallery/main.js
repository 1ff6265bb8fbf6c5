// The gallery: a marker's spots in the order of their scores, accepted a page at a time.
import { byId } from "shared/dom.js";
import { inTurn } from "../turns.js";
import { acceptPage } from "./decisions.js";
import { startKeys } from "./keys.js";
import { chosenFilters, FILTERS, followLink, loadOrder, refresh, turnPage } from "./pages.js";
import { state } from "./state.js";

for (const name of FILTERS) {
  byId(name).onchange = () => {
    byId(name).blur();
    inTurn(() => loadOrder(chosenFilters()));
  };
}
byId("previous").onclick = () => inTurn(() => turnPage(-1));
byId("next").onclick = () => inTurn(() => turnPage(1));
byId("accept").onclick = () => inTurn(acceptPage);
// The study may have changed while a preview was open, whether that was applied or not.
byId("preview").addEventListener("close", () => inTurn(refresh));
startKeys();

// Newly scored spots would shift the pages under the reader, so only an empty gallery takes them.
document.addEventListener("scoring", () => {
  inTurn(() => state.ids.length === 0 && followLink());
});
window.onhashchange = () => inTurn(followLink);
window.onpageshow = () => inTurn(followLink); // also on the way back from the desk
