#include "core/protocol/frames.hpp"

#include <charconv>

#include "core/base/json.hpp"

namespace pastor {

template <>
constexpr const char* kJsonKey<&event::Audited::records> = "deeds";
template <>
constexpr const char* kJsonKey<&frame::Ping::timeout> = "patience";

PASTOR_JSON_FIELDS(Walls, no_guard, no_mounts, no_write_limits, no_signal_limits, has_cgroup,
                   writes_by_mounts)
PASTOR_JSON_FIELDS(Checkout, path, base, origin, branch, is_overlay, checks, tests)
PASTOR_JSON_FIELDS(Gauge, memory, pids, cpu_percent)
PASTOR_JSON_FIELDS(AuditRecord, kind, command, folder, tool, rule, at)

namespace event {
PASTOR_JSON_FIELDS(Started, walls, checkout, agent_version, warnings)
PASTOR_JSON_FIELDS(Changed, any, tip, stat, disk_bytes, has_secrets, unsaved, unpushed_submodules,
                   untracked, untracked_in)
PASTOR_JSON_FIELDS(Patch, text)
PASTOR_JSON_FIELDS(ServiceOutput, name, text)
PASTOR_JSON_FIELDS(FilePiece, name, is_first, bytes)
PASTOR_JSON_FIELDS(Warned, text)
PASTOR_JSON_FIELDS(Audited, records)
PASTOR_JSON_FIELDS(Output, text)
PASTOR_JSON_FIELDS(ConversationStarted, conversation)
PASTOR_JSON_FIELDS(Asked, request, tool, detail, folder, rule, notes, expires_at, needs_person,
                   is_cut)
PASTOR_JSON_FIELDS(Resolved, request, how)
PASTOR_JSON_FIELDS(Summarised, text, verdict, title)
PASTOR_JSON_FIELDS(ConversationPiece, is_first, is_last, bytes)
PASTOR_JSON_FIELDS(Checked, exit_code, output)
PASTOR_JSON_FIELDS(TestsCompared, changed, tests_a_fix)
PASTOR_JSON_FIELDS(Spent, model, usage)
PASTOR_JSON_FIELDS(Silence, begins)
PASTOR_JSON_FIELDS(Idle, begins)
PASTOR_JSON_FIELDS(Ended, how, reason, exit_code, resets_in, limit, is_outage, last_words)
}  // namespace event

namespace order {
PASTOR_JSON_FIELDS(Answer, request, allow, reason, by_model)
PASTOR_JSON_FIELDS(Input, text)
PASTOR_JSON_FIELDS(Keys, bytes)
PASTOR_JSON_FIELDS(View, whole, size)
PASTOR_JSON_FIELDS(Reply, question, line)
PASTOR_JSON_FIELDS(Connect, token, port)
PASTOR_JSON_FIELDS(Ask, asked)
}  // namespace order

namespace frame {
PASTOR_JSON_FIELDS(Start, plan, prompt, attachments)
PASTOR_JSON_FIELDS(Follow, launch, seq)
PASTOR_JSON_FIELDS(Tell, launch, order)
PASTOR_JSON_FIELDS(Release, launch)
PASTOR_JSON_FIELDS(Ping, timeout)
PASTOR_JSON_FIELDS(Renew, lifetime)
PASTOR_JSON_FIELDS(Hello, protocol, instance, claims, highest_task, workspaces, room)
PASTOR_JSON_FIELDS(Pong, room)
PASTOR_JSON_FIELDS(Painted, launch, picture)
PASTOR_JSON_FIELDS(Examine::Subject, name, plan, needed)
PASTOR_JSON_FIELDS(Examine, id, subjects, repo, install)
PASTOR_JSON_FIELDS(Examined, id, checks, room, at, survey, caches)
PASTOR_JSON_FIELDS(WorkspaceRequest, task, action, branch, offset, may_rename, plan, bundle,
                   subject)
PASTOR_JSON_FIELDS(WorkspaceReply, task, action, error, offset, bytes, last, checkout, changed,
                   branch, left, stays)
PASTOR_JSON_FIELDS(Reading, launch, gauge)
PASTOR_JSON_FIELDS(Report, launch, seq, event)
PASTOR_JSON_FIELDS(Tail, launch, after, text)
PASTOR_JSON_FIELDS(Gone, launch, claimed, reason)
PASTOR_JSON_FIELDS(Question, launch, id, line)
PASTOR_JSON_FIELDS(Open, stream, launch, to)
PASTOR_JSON_FIELDS(Flow, stream, bytes)
PASTOR_JSON_FIELDS(Credit, stream, bytes)
PASTOR_JSON_FIELDS(Shut, stream, is_half)
}  // namespace frame

namespace {

// A stream's bytes need be neither text nor small, so they skip JSON: "~7 " and then the bytes,
// with only newlines and the escape itself written as two.
constexpr char kFlowMark = '~';

std::string encode_flow(const frame::Flow& flow) {
    std::string line = fmt::format("{}{} ", kFlowMark, flow.stream);
    line.reserve(line.size() + flow.bytes.size() + 1);
    // A request to a model has neither.
    if (flow.bytes.find('\033') != std::string::npos ||
        flow.bytes.find('\n') != std::string::npos) {
        line += replace_all(replace_all(flow.bytes, "\033", "\033-"), "\n", "\033n");
    } else {
        line += flow.bytes;
    }
    line += '\n';
    return line;
}

template <typename Frame>
std::string encode_frame(const Frame& any) {
    const auto* flow = std::get_if<frame::Flow>(&any);
    return flow != nullptr ? encode_flow(*flow) : json_line(any);
}

/// The library casts a fraction that stands in an integer's place, which is undefined unless it
/// fits.
void clamp_fractions(Json& value) {
    constexpr double kMost = std::numeric_limits<int>::max();
    if (value.is_number_float()) {
        value = std::clamp(value.get<double>(), -kMost, kMost);
    } else if (value.is_structured()) {
        std::for_each(value.begin(), value.end(), clamp_fractions);
    }
}

template <typename Message>
Message decode_json(std::string_view line) {
    Json value = parse_json(line);
    clamp_fractions(value);
    return value.get<Message>();
}

template <typename Frame>
Frame decode_frame(std::string_view line) {
    if (!line.starts_with(kFlowMark)) {
        return decode_json<Frame>(line);
    }
    const auto space = line.find(' ');
    frame::Flow flow;
    if (space == std::string_view::npos ||
        std::from_chars(&line[1], &line[space], flow.stream).ptr != &line[space]) {
        throw Error("protocol_error", "bytes came for no stream");
    }
    flow.bytes = line.substr(space + 1);
    if (flow.bytes.find('\033') != std::string::npos) {
        flow.bytes = replace_all(replace_all(flow.bytes, "\033n", "\n"), "\033-", "\033");
    }
    return flow;
}

}  // namespace

std::string encode(const HeadFrame& frame) { return encode_frame(frame); }
std::string encode(const MachineFrame& frame) { return encode_frame(frame); }
std::string encode(const Order& order) { return json_line(order); }

HeadFrame decode_head_frame(std::string_view line) { return decode_frame<HeadFrame>(line); }
MachineFrame decode_machine_frame(std::string_view line) {
    return decode_frame<MachineFrame>(line);
}

Order decode_order(std::string_view line) { return decode_json<Order>(line); }

}  // namespace pastor
