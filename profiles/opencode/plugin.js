// Runs inside OpenCode. It puts each tool call and each request to the model to the keeper, and
// prints the events that `opencode run` leaves out: retries, and what subagents use.
import { execFile } from "node:child_process";
import { writeSync } from "node:fs";

const print = (event) => writeSync(1, JSON.stringify(event) + "\n");

function ask(hook) {
  return new Promise((resolve, reject) => {
    const child = execFile("pastor-runner", ["hook"], (failure, output) => {
      const refusal = failure ? failure.message : JSON.parse(output).reason;
      if (refusal) reject(new Error(refusal));
      else resolve();
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(hook));
  });
}

export const Pastor = async ({ directory }) => {
  const models = new Map();
  return {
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
      }
    },
  };
};
