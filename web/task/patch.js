// Reads the output of `git diff`.

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;
const KINDS = { "+": "added", "-": "removed", " ": "same" };
const ESCAPES = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

const MODES = {
  "new file mode 100644": "new file",
  "new file mode 100755": "new executable file",
  "new file mode 120000": "new symbolic link",
  "new file mode 160000": "new submodule",
  "new mode 100644": "now a plain file",
  "new mode 100755": "now executable",
};

/** Git quotes a name that has a control character, a quote or a backslash, as C would. */
function unquoted(name) {
  if (!name.startsWith('"')) return name.replace(/\t$/, "");
  return name
    .slice(1, name.lastIndexOf('"'))
    .replace(/\\([0-7]{3}|.)/g, (_, code) =>
      code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}

function newFile(heading) {
  // The two names are the same, unless a later line says that it was renamed.
  const names = heading.slice("diff --git ".length);
  const path = unquoted(names.slice(Math.ceil(names.length / 2))).slice("b/".length);
  return { path, notes: [], lines: [], added: 0, removed: 0 };
}

function readHeader(file, text) {
  const renamed = text.match(/^rename (from|to) (.*)/s);
  if (renamed?.[1] === "to") file.path = unquoted(renamed[2]);
  else if (renamed) file.notes.push(`renamed from ${unquoted(renamed[2])}`);
  else if (text.startsWith("Binary files ")) file.notes.push("binary");
  else if (text.startsWith("deleted file mode ")) file.notes.push("deleted");
  else if (Object.hasOwn(MODES, text)) file.notes.push(MODES[text]);
  else if (!/^(old mode 100|index |--- |\+\+\+ |similarity |$)/.test(text)) file.notes.push(text);
}

/**
 * Returns `{ files, remarks }`. A line is `{ kind, code, oldNumber, newNumber }`. A remark is any
 * line that belongs to no file, such as pastor's own on a diff that is cut.
 */
export function parsePatch(patch) {
  const files = [];
  const remarks = [];
  let file, oldNumber, newNumber;
  for (const text of patch.split("\n")) {
    const hunk = file && text.match(HUNK);
    const kind = KINDS[text[0]];
    if (text.startsWith("diff --git ")) {
      files.push((file = newFile(text)));
    } else if (hunk) {
      [oldNumber, newNumber] = [Number(hunk[1]), Number(hunk[2])];
      file.lines.push({ kind: "hunk", code: text });
    } else if (file?.lines.length === 0 && !text.startsWith("[pastor:")) {
      readHeader(file, text);
    } else if (file && kind) {
      const line = { kind, code: text.slice(1) };
      if (kind !== "added") line.oldNumber = oldNumber++;
      if (kind !== "removed") line.newNumber = newNumber++;
      if (kind !== "same") file[kind] += 1;
      file.lines.push(line);
    } else if (file && text.startsWith("\\")) {
      file.lines.push({ kind: "hunk", code: text });
    } else if (text) {
      remarks.push(text);
    }
  }
  return { files, remarks };
}
