// The head's requests, by way of `pastor ui`.

// Not in a cookie, which every other server on this computer would be sent too.
if (location.hash.length > 1) {
  sessionStorage.setItem("secret", location.hash.slice(1));
  history.replaceState(null, "", "/");
}

async function* linesOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    yield* lines;
  }
}

/** Resolves to the result. The messages of a long answer, and warnings, go to `onMessage`. */
export async function call(request, { onMessage = () => {}, signal } = {}) {
  const reply = await fetch("/api", {
    method: "POST",
    headers: { Authorization: `Bearer ${sessionStorage.getItem("secret")}` },
    body: JSON.stringify({ brief: true, ...request }),
    signal,
  });
  for await (const line of linesOf(reply.body)) {
    const message = JSON.parse(line);
    if (message.error) throw Object.assign(new Error(message.error.message), message.error);
    onMessage(message);
    if ("ok" in message) return message.ok;
  }
  throw new Error("the head went away before it answered");
}

/** A request with the same token starts no second task. */
export const newToken = () => crypto.randomUUID();
