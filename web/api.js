// The head's requests, by way of `pastor ui`.
import { notify } from "./dom.js";
import { stored } from "./stored.js";

// Not in a cookie, which every other server on this computer would be sent too.
if (location.hash.length > 1) {
  localStorage.setItem("secret", location.hash.slice(1));
  history.replaceState(null, "", location.pathname + location.search);
}

const failure = (code, message) => Object.assign(new Error(message), { code });

async function* linesOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done;) {
    const lines = piece.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines;
  }
}

/** Each message of the answer. A failure of the network gets a code, as the head's errors have. */
async function* messagesOf(request, signal) {
  let reply;
  try {
    reply = await fetch("/api", {
      method: "POST",
      headers: { Authorization: `Bearer ${localStorage.getItem("secret")}` },
      body: JSON.stringify({ brief: true, ...request }),
      signal,
    });
    for await (const line of linesOf(reply.body)) yield JSON.parse(line);
  } catch {
    if (reply && signal?.aborted) throw failure("silent", "The head did not answer in time.");
    throw failure("unreachable", "No answer came, so that may or may not have been done.");
  }
}

/** Resolves to the result. Warnings are shown, unless `onWarning` takes them. */
export async function call(request, { onUpdate = () => {}, onWarning = notify, signal } = {}) {
  for await (const message of messagesOf(request, signal)) {
    message.warnings?.forEach((warning) => onWarning(warning));
    if (message.error) throw failure(message.error.code, message.error.message);
    if ("ok" in message) return message.ok;
    onUpdate(message);
  }
  throw failure("cut_off", "The answer was cut off, so that may or may not have been done.");
}

/** The same request, made again after its answer was lost, is carried out only once. */
export async function callOnce(request) {
  const key = `unanswered ${request.op} ${request.id ?? ""}`;
  const earlier = stored(key, { text: "" });
  const text = JSON.stringify(request);
  const token = earlier.get().text === text ? earlier.get().token : crypto.randomUUID();
  earlier.set({ text, token });
  const result = await call({ ...request, token });
  earlier.clear();
  return result;
}
