// Choosing the two sides of a comparison.
import { byId } from "shared/dom.js";
import { post } from "../server.js";
import { onSubmit, showWritten } from "./forms.js";

const form = byId("sides");

onSubmit(form, "Comparing…", async (sides) => {
  showWritten(form, await post("agreement/report", sides));
});
