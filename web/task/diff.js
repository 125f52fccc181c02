// A diff: the list of its files, and each of them folded or open.
import { button } from "../actions.js";
import { pause } from "../connection.js";
import { make, set } from "../dom.js";
import { counted, listed } from "../words.js";
import { linesOf } from "./lines.js";
import { parsePatch } from "./patch.js";

// Files beyond this begin folded, and cost nothing until they are opened.
const MOST_OPEN_LINES = 30_000;
const MOST_FILES_LISTED_OPEN = 12;
const SLICE_MS = 50;
const GENERATED =
  /(^|\/)(package-lock\.json|pnpm-lock\.yaml|go\.sum|[^/]*\.lock|[^/]*\.min\.(js|css))$/;

/** The text of a task's diff. A warning about it is a remark in it. */
export async function readDiff(read, request) {
  const pieces = [];
  const warnings = [];
  const onUpdate = (piece) => pieces.push(piece.text);
  const workspace = await read(
    { op: "task.diff", ...request },
    { onUpdate, onWarning: (text) => warnings.push(text) },
  );
  const { files, remarks } = parsePatch(pieces.join(""));
  return { files, remarks: [...warnings, ...workspace.remarks, ...remarks] };
}

/** Draws in slices, so that the top of a long diff is there at once and the page stays alive. */
function painter() {
  const waiting = [];
  return async (steps) => {
    if (waiting.push(steps) > 1) return;
    await null;
    for (let until = performance.now() + SLICE_MS; waiting.length > 0;) {
      if (waiting[0].next().done) waiting.shift();
      if (waiting.length > 0 && performance.now() > until) {
        await pause(0);
        until = performance.now() + SLICE_MS;
      }
    }
  };
}

const counts = ({ added, removed }) => [
  make("span.plus", `+${added}`),
  make("span.minus", `−${removed}`),
];

function fileBlock(file, isOpen, comments, paint) {
  const block = make(
    "details.file",
    make(
      "summary",
      make("code.path", file.path),
      make("span.quiet", listed(...file.notes)),
      counts(file),
    ),
  );
  const draw = () => {
    if (block.open && block.children.length === 1 && file.lines.length > 0) {
      const { element, steps } = linesOf(file, comments);
      block.append(element);
      paint(steps);
    }
  };
  set(block, { open: isOpen, ontoggle: draw });
  draw();
  return block;
}

/** Without `comments`, it can only be read. */
export function diffElement({ files, remarks }, comments) {
  const paint = painter();
  let room = MOST_OPEN_LINES;
  const blocks = files.map((file) => {
    const isOpen = file.lines.length <= room && !GENERATED.test(file.path);
    if (isOpen) room -= file.lines.length;
    return fileBlock(file, isOpen, comments, paint);
  });
  const visit = (block) => () => {
    set(block, { open: true }).scrollIntoView();
    block.firstChild.focus({ preventScroll: true });
  };
  const foldAll = (open) => () => blocks.forEach((block) => (block.open = open));
  const total = (key) => files.reduce((sum, file) => sum + file[key], 0);
  const index = make(
    "details.index",
    make(
      "summary",
      counted(files.length, "file"),
      counts({ added: total("added"), removed: total("removed") }),
    ),
    make(
      "ul",
      files.map((file, at) =>
        make("li", button(file.path, visit(blocks[at]), "button.path"), counts(file)),
      ),
    ),
    make("p.actions", button("Fold all", foldAll(false)), button("Unfold all", foldAll(true))),
  );
  index.open = files.length <= MOST_FILES_LISTED_OPEN;
  comments?.onChange(() => {
    const boxes = blocks.flatMap((block) => [...block.querySelectorAll(".comment:not(:focus)")]);
    boxes.filter((box) => !comments.on(box.place)).forEach((box) => box.remove());
  });
  return make(
    "div.diff.stack",
    remarks.map((text) => make("p.caution", text)),
    index,
    blocks,
  );
}
