// What every page does by itself.
import { byId } from "shared/dom.js";

byId("news")?.showModal();
