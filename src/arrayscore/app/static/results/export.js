// The exports that take a while to make.
import { element } from "shared/dom.js";
import { post } from "../server.js";
import { fileName, onSubmit } from "./forms.js";

for (const form of document.querySelectorAll("[data-export]")) {
  onSubmit(form, "Working. A large study takes minutes, and you can review meanwhile.", async (values) => {
    const { said, file } = await post(`export/${form.dataset.export}`, values);
    const link = element("a", "", `Download ${fileName(file)}`);
    link.href = `export/files/${file}`;
    link.download = "";
    return [...said, link];
  });
}
