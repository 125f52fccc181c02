#include <unistd.h>

#include "runner/round/journal.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace pastor::fuzz {
namespace {

template <typename Frame>
void round_trip(std::string_view input, Frame (*decode)(std::string_view)) {
    if (const auto frame = unless_refused([&] { return decode(input); })) {
        const std::string line = encode(*frame);
        require(line.find('\n') == line.size() - 1, "a frame is one line");
        require(encode(decode(std::string_view(line).substr(0, line.size() - 1))) == line,
                "a frame survives being sent on");
    }
}

void frames(std::string_view input) {
    round_trip(input, decode_machine_frame);
    round_trip(input, decode_head_frame);
    round_trip(input, decode_order);
}

void journal(std::string_view input) {
    const RoundFolder folder{fs::temp_directory_path() / fmt::format("pastor-fuzz-{}", ::getpid())};
    fs::create_directory(folder.path);
    write_file(folder.journal(), input);
    JournalReader reader(folder);
    fs::remove_all(folder.path);
    std::int64_t count = 0;
    while (const auto report = reader.next()) {
        require(report->seq == ++count, "events come in order");
    }
    const bool read_all = std::count(input.begin(), input.end(), '\n') == count &&
                          (input.empty() || input.ends_with('\n'));
    require(reader.is_damaged() != read_all, "what is not read is reported");
}

Strings sample_journal() {
    Strings lines;
    for (const RoundEvent& event : std::initializer_list<RoundEvent>{
             event::Started{Walls{}, Checkout{}, "1.0", {"w"}}, event::Output{"text\n"},
             event::Audited{{{AuditRecord::Kind::tool, "ls"}}}, event::Asked{"r1", "Bash", "rm x"},
             event::Spent{"m", {}}, event::Changed{true},
             event::Ended{Ending::finished, "", 0, Seconds(1)}}) {
        lines.push_back(
            encode(MachineFrame(frame::Report{"t1-r1-0", std::ssize(lines) + 1, event})));
    }
    return lines;
}

Strings sample_frames() {
    Strings lines = sample_journal();
    for (const MachineFrame& frame : std::initializer_list<MachineFrame>{
             frame::Hello{1, "i", {"t1-r1-0"}, 1, {1}, Room{}}, frame::Flow{7, "a\n\033"},
             frame::Painted{}, frame::WorkspaceReply{1}, frame::Examined{"e", {{}}},
             frame::Open{}}) {
        lines.push_back(encode(frame));
    }
    for (const HeadFrame& frame : std::initializer_list<HeadFrame>{
             frame::Start{}, frame::Tell{"t1-r1-0", order::View{true, ScreenSize{}}},
             frame::WorkspaceRequest{}}) {
        lines.push_back(encode(frame));
    }
    for (auto& line : lines) {
        line.pop_back();
    }
    return lines;
}

}  // namespace

Targets protocol_targets() {
    return {{"frames", {frames, sample_frames()}},
            {"journal", {journal, {join(sample_journal(), "")}}}};
}

}  // namespace pastor::fuzz
