// Saying something to a task, with any comments on its diff.
import { button, onSubmit, submitButton } from "../actions.js";
import { callOnce } from "../api.js";
import { chip, fill, make, notify, prose, set, showList } from "../dom.js";
import { keepDraft } from "../stored.js";
import { counted } from "../words.js";
import { followUp, inOrder, placeOf } from "./comments.js";

/** The follow-ups that its agent has not been given yet. */
function queuedIn({ prompts, round, rounds }) {
  const latest = rounds.findLast((one) => one.kind === "agent");
  const awaitsStart = latest?.cause === "follow-up" && !latest.started_at && !latest.ended_at;
  return prompts.filter((prompt) => prompt.text && prompt.round > round - (awaitsStart ? 1 : 0));
}

export function replyForm(id, comments) {
  const text = set(make("textarea"), { name: "text", rows: 2, ariaLabel: "Say to the task" });
  const clearText = keepDraft(text, `t-${id}`);
  const send = submitButton("Send");
  const unsent = make("ul#unsent.rows");
  const queued = make("ul#queued.rows");
  const form = make("form#reply.stack", unsent, make("div.actions", text, send));

  const commentRow = (comment) =>
    make(
      "li",
      make(
        "p.line",
        make("code.rest", placeOf(comment)),
        button("Remove", () => comments.remove([comment])),
      ),
      make("p.said", comment.text),
    );
  function showComments() {
    const all = comments.all();
    fill(unsent, inOrder(all).map(commentRow));
    fill(send, all.length > 0 ? `Send ${counted(all.length, "comment")}` : "Send");
    text.required = all.length === 0;
  }
  comments.onChange(showComments);
  showComments();

  onSubmit(form, async () => {
    const [said, sent] = [text.value, comments.all()];
    await callOnce({ op: "task.send", id, text: followUp(said, sent) });
    if (text.value === said) clearText();
    comments.remove(sent);
    notify(`Sent to t-${id}.`);
  });

  return {
    element: make("div.stack", queued, form),
    refresh(task) {
      form.hidden = !task.offers.send;
      text.placeholder = task.blocked_on === "question" ? "Answer it" : "Say something to it";
      showList(queued, queuedIn(task), (prompt) =>
        make("li.check", chip("queued"), make("p.said", prose(prompt.text))),
      );
    },
  };
}
