// Runs inside OpenCode. It puts each tool call and each request to the model to the keeper, and
// prints the events that `opencode run` leaves out: retries, and what subagents use.
import { execFile } from "node:child_process";
import { writeSync } from "node:fs";

function ask(hook) {
  return new Promise((resolve, reject) => {
    const child = execFile("pastor-runner", ["hook"], (failure, output) => {
      const answer = failure ? { reason: failure.message } : JSON.parse(output);
      if (answer.reason) reject(new Error(answer.reason));
      else resolve(answer);
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(hook));
  });
}

// In OpenCode's own interface stdout is the screen, and only hooks tell the keeper anything.
const interactive = Boolean(process.env.PASTOR_INTERACTIVE);
const tell = (hook) => ask(hook).catch(() => {});
const print = (event) => (interactive ? tell({ event }) : writeSync(1, JSON.stringify(event) + "\n"));

export const Pastor = async ({ directory }) => {
  const models = new Map();
  const subagents = new Set();
  let instructions;
  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      if (!interactive || subagents.has(sessionID)) return;
      const prompt = parts.find((part) => part.type === "text")?.text ?? "";
      const answer = await ask({ session_id: sessionID, prompt });
      instructions ??= answer.hookSpecificOutput?.additionalContext;
    },
    "experimental.chat.system.transform": (_, { system }) => {
      if (instructions) system.push(instructions);
    },
    "chat.params": ({ sessionID, model }) => {
      models.set(sessionID, model.id);
      return ask({});
    },
    "tool.execute.before": ({ tool }, { args }) =>
      ask({ tool_name: tool, tool_input: args, cwd: directory }),
    "shell.env": (_, { env }) => {
      env.XDG_CONFIG_HOME = process.env.PASTOR_USERS_CONFIG;
      env.XDG_DATA_HOME = process.env.PASTOR_USERS_DATA;
      env.XDG_STATE_HOME = process.env.PASTOR_USERS_STATE;
      env.XDG_CACHE_HOME = process.env.PASTOR_USERS_CACHE;
    },
    event: ({ event: { type, properties } }) => {
      if (type === "session.status" && properties.status.type === "retry") {
        print({ ...properties.status, type: "retry" });
      } else if (type === "message.part.updated" && properties.part.type === "step-finish") {
        print({ type: "usage", model: models.get(properties.sessionID), part: properties.part });
      } else if (type === "session.created" && properties.info.parentID) {
        subagents.add(properties.info.id);
      } else if (type === "session.idle" && interactive && !subagents.has(properties.sessionID)) {
        tell({ hook_event_name: "Stop" });
      }
    },
  };
};
