#include "head/delivery.hpp"

#include "core/base/json.hpp"
#include "core/base/random.hpp"
#include "core/base/redact.hpp"
#include "core/jobs/template.hpp"
#include "head/jobs/replies.hpp"
#include "head/task_views.hpp"

namespace pastor::delivery {
namespace {

std::string description_of(const Task& task) {
    const std::string lead = fmt::format(
        "pastor task {} made this change, with isolation **{}**. Read it before you run it.\n",
        task_name(task.id), name_of(task.setup->containment.level));
    return task.summary && task.summary->source != "pane"
               ? lead + "\n" + quoted_for_comment(task.summary->text, {})
               : lead;
}

}  // namespace

bool is_due(const Task& task) {
    return task.request.deliver && has_passed(task) && task.workspace &&
           task.workspace->state == Workspace::State::changed &&
           !task.workspace->changes.tip.empty();
}

void queue_push(Ledger& ledger, Task& task) {
    Workspace& workspace = task.workspace.value();
    const Workspace::Wish wish = workspace.wish.value();
    const Destination& destination = wish.destination.value();
    Parcel parcel;
    parcel.kind = ParcelKind::push;
    parcel.state = workspace.changes.has_secrets ? ParcelState::review : ParcelState::pending;
    parcel.connector = "github-issues";
    parcel.job = task.job == kManualJob ? std::nullopt : std::optional(task.job);
    parcel.task = task.id;
    parcel.created_at = parcel.due_at = ledger.now();
    parcel.input = json_line({{"item", {{"url", destination.url}}},
                              {"destination", destination},
                              {"branch", wish.branch},
                              {"base", workspace.checkout.base},
                              {"tip", workspace.changes.tip},
                              {"title", Redactor()(without_controls(task.title))},
                              {"body", description_of(task)},
                              {"marker", fmt::format("<!-- pastor {} -->", random_hex(24))}});
    ledger.job_store().add(parcel);
    workspace.state = Workspace::State::delivering;
    if (parcel.state == ParcelState::review) {
        workspace.error = fmt::format(
            "its change may hold a secret, so the push waits for `pastor outbox send {}`",
            parcel.id);
        ledger.record("outbox.review", task, {{"parcel", parcel.id}});
    }
    ledger.on_parcel();
}

}  // namespace pastor::delivery
