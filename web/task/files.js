// The files that a task left in $PASTOR_OUT.
import { action } from "../actions.js";
import { call } from "../api.js";
import { block, fill, make, notify, prose, set, showList } from "../dom.js";
import { size } from "../words.js";

// Not SVG, which could run a script if it were opened in a tab of its own.
const IMAGES = {
  png: "image/png",
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
};
const LARGEST_SHOWN_TEXT = 1 << 20;

async function bytesOf(id, name) {
  const { bytes: digits } = await call({ op: "task.file", id, name });
  return Uint8Array.from({ length: digits.length / 2 }, (_, at) =>
    parseInt(digits.slice(2 * at, 2 * at + 2), 16),
  );
}

const addressOf = (bytes, type) => URL.createObjectURL(new Blob([bytes], { type }));

function row(id, { name, bytes }) {
  const imageType = IMAGES[name.split(".").at(-1).toLowerCase()];
  const preview = make("div");
  const showImage = (content) => {
    const image = set(make("img"), { alt: name, src: addressOf(content, imageType) });
    image.onload = () => URL.revokeObjectURL(image.src);
    fill(preview, image);
  };
  const showText = async () => {
    const text = new TextDecoder().decode(await bytesOf(id, name));
    fill(
      preview,
      text.includes("\0")
        ? make("p.quiet", "This is not text.")
        : block("pre.tall", name, prose(text)),
    );
  };
  const save = async () => {
    const href = addressOf(await bytesOf(id, name), "application/octet-stream");
    set(make("a"), { href, download: name.split("/").at(-1) }).click();
    URL.revokeObjectURL(href);
  };
  if (typeof imageType === "string")
    bytesOf(id, name).then(showImage, (failure) => notify(failure.message));
  const isReadable = typeof imageType !== "string" && bytes <= LARGEST_SHOWN_TEXT;
  return make(
    "li",
    make(
      "p.line",
      make("code.rest", name),
      make("span.quiet", size(bytes)),
      isReadable && action("Show", showText),
      action("Save", save),
    ),
    preview,
  );
}

export function filesTab(id) {
  const rows = make("ul#files.rows");
  return {
    element: make("section", rows),
    async refresh(read, task) {
      // A later round may write a file again.
      const ended = task.rounds.filter((round) => round.ended_at).length;
      const files = await read({ op: "task.files", id });
      showList(
        rows,
        files.map((file) => ({ ...file, ended })),
        (file) => row(id, file),
      );
    },
  };
}
