#include "core/protocol/frames.hpp"

#include "core/base/json.hpp"

namespace pastor {

PASTOR_JSON_FIELDS(Usage, cost_usd, input_tokens, output_tokens, cache_read_tokens,
                   cache_write_tokens)

PASTOR_JSON_FIELDS(Walls, no_guard, no_mounts, no_write_limits, no_signal_limits, has_cgroup)
PASTOR_JSON_FIELDS(Checkout, path, base, origin)
PASTOR_JSON_FIELDS(Gauge, memory, pids, cpu_percent)
PASTOR_JSON_FIELDS(Deed, kind, command, folder, tool, rule, at)

namespace event {
PASTOR_JSON_FIELDS(Started, walls, checkout)
PASTOR_JSON_FIELDS(Changed, any, tip, stat, disk_bytes, has_secrets)
PASTOR_JSON_FIELDS(Patch, text)
PASTOR_JSON_FIELDS(Did, deeds)
PASTOR_JSON_FIELDS(Output, text)
PASTOR_JSON_FIELDS(Conversing, conversation)
PASTOR_JSON_FIELDS(Asked, request, tool, detail, folder, rule, notes, expires_at)
PASTOR_JSON_FIELDS(Settled, request, how)
PASTOR_JSON_FIELDS(Summarised, text)
PASTOR_JSON_FIELDS(Spent, usage)
PASTOR_JSON_FIELDS(Ended, how, reason, exit_code)
}  // namespace event

namespace order {
PASTOR_JSON_FIELDS(Answer, request, allow, reason)
PASTOR_JSON_FIELDS(Input, text)
PASTOR_JSON_FIELDS(Reply, question, line)
}  // namespace order

namespace frame {
PASTOR_JSON_FIELDS(Start, plan, prompt)
PASTOR_JSON_FIELDS(Follow, launch, seq)
PASTOR_JSON_FIELDS(Tell, launch, order)
PASTOR_JSON_FIELDS(Release, launch)
PASTOR_JSON_FIELDS(Ping, patience)
PASTOR_JSON_FIELDS(Hello, protocol, instance, claims, highest_task, workspaces)
PASTOR_JSON_FIELDS(Tend, task, action, branch, offset)
PASTOR_JSON_FIELDS(Tended, task, error, offset, bytes, last)
PASTOR_JSON_FIELDS(Reading, launch, gauge)
PASTOR_JSON_FIELDS(Report, launch, seq, event)
PASTOR_JSON_FIELDS(Tail, launch, after, text)
PASTOR_JSON_FIELDS(Gone, launch, claimed, reason)
PASTOR_JSON_FIELDS(Question, launch, id, line)
}  // namespace frame

std::string encode(const HeadFrame& frame) { return json_line(frame); }
std::string encode(const MachineFrame& frame) { return json_line(frame); }
std::string encode(const Order& order) { return json_line(order); }

HeadFrame decode_head_frame(std::string_view line) { return parse_json(line).get<HeadFrame>(); }

MachineFrame decode_machine_frame(std::string_view line) {
    return parse_json(line).get<MachineFrame>();
}

Order decode_order(std::string_view line) { return parse_json(line).get<Order>(); }

}  // namespace pastor
