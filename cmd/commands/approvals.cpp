#include "cmd/cli/output.hpp"
#include "cmd/cli/task_output.hpp"
#include "cmd/commands/commands.hpp"
#include "core/api/oversight.hpp"

namespace pastor::cli {
namespace {

void show_approvals(const Invocation& call) {
    const auto requests = call.head.call(api::ApprovalList{});
    if (call.json()) {
        return print_json(requests);
    }
    if (requests.empty()) {
        print("nothing is waiting for approval\n");
    }
    for (const api::OpenApproval& request : requests) {
        const std::string task = task_name(request.task);
        Fields fields;
        fields.add("task", fmt::format("{} on {}: {}", task, request.machine.value_or(""),
                                       clip(request.title, 60)));
        add_request(fields, request);
        fields.add(
            "answer",
            fmt::format(
                "pastor task approve {0} --request {1}, or pastor task refuse {0} --request {1}",
                task, shell_quote(request.request)));
        print(&request == &requests.front() ? "" : "\n");
        fields.print();
    }
}

}  // namespace

Command approvals_command() {
    return {"approvals",
            "Show each request that waits for you: the whole command, its folder and the rule",
            "pastor approvals",
            {kJson},
            show_approvals};
}

}  // namespace pastor::cli
