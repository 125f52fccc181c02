#include "runner/round/journal.hpp"
#include "tests/unit/support.hpp"

namespace pastor::test {
namespace {

std::string shown(std::string_view bytes, std::size_t piece, Pane::Limits limits = {}) {
    Pane pane(limits);
    for (std::size_t at = 0; at < bytes.size(); at += piece) {
        pane.feed(bytes.substr(at, piece));
    }
    pane.close();
    return pane.take();
}

}  // namespace

TEST_CASE("frames keep the keys that release 1.0.0 gave them") {
    const HeadFrame ping = decode_head_frame(R"({"type":"ping","patience":7})");
    CHECK(std::get<frame::Ping>(ping).timeout == Seconds(7));
    const Json batch = event::Audited{{{.command = "ls"}}};
    CHECK(batch.at("deeds").size() == 1);
}

TEST_CASE("the pane is plain lines, however the bytes are cut") {
    const std::string many_parameters = "\x1b[" + join(Strings(500, "1"), ";") + "m";
    const std::string bytes =
        "\x1b[1;31mred\x1b[0m\r\n10%\r50%\r\x1b[K100%\r\n\x1b]0;title\x07"
        "ab\bc\x1b(B\t🐑\n" +
        many_parameters + "safe\n\x1b]never ended\nnext";
    for (const std::size_t piece : {1, 2, 3, 7, 10'000}) {
        CHECK(shown(bytes, piece) == "red\n100%\nac\t🐑\nsafe\n\nnext\n");
    }
}

TEST_CASE("the pane shows no part of a secret, wherever the bytes or a long line are cut") {
    const std::string token = "ghp_" + std::string(36, 'Z');
    for (std::size_t before = 8130; before < 8200; before += 3) {
        Pane pane({});
        pane.redact_with(Redactor(StringMap{{"KEY", "QQQQ-QQQQ"}}));
        std::string seen;
        for (const char c :
             std::string(before, ' ') + "QQQQ-QQQQ " + token + " a://b:WWWW@c end\n") {
            pane.feed({&c, 1});
            seen += pane.take();
            if (c != ' ') {
                const std::string tail = pane.tail();
                CHECK((tail.find("QQQQ") == std::string::npos && !contains(tail, 'Z') &&
                       !contains(tail, 'W')));
            }
        }
        CHECK(trim(seen) == "[redacted:KEY] [redacted] a://b:[redacted]@c end");
    }
}

TEST_CASE("past a round's allowance programs are counted, and refusals are still listed") {
    AuditBatcher records(150);
    for (const char* command : {"cc a.c", "cc b.c", "cc c.c", "cc d.c", "ld"}) {
        records.add({AuditRecord::Kind::program, command});
    }
    records.add({AuditRecord::Kind::refused, std::string(16'010, 'x')});
    Strings commands;
    for (const AuditRecord& record : records.take().records) {
        commands.emplace_back(last_chars(record.command, 17));
    }
    CHECK(commands == Strings{"cc a.c", "cc b.c", "x [10 more bytes]", "cc ×2, ld ×1"});
    CHECK(records.empty());
}

TEST_CASE("a very long line is handed over in whole characters") {
    Pane pane({});
    std::string taken;
    const std::string line = "x" + join(Strings(10'000, "🐑"), "");
    for (std::size_t at = 0; at < line.size(); at += 1001) {
        pane.feed(line.substr(at, 1001));
        taken += pane.take();
        CHECK(is_utf8(taken));
    }
    CHECK(taken + pane.tail() == line);
    CHECK(pane.tail().size() < 10'000);
}

TEST_CASE("output past the limit loses its middle, and says how much") {
    std::string bytes;
    for (int number = 100; number < 200; ++number) {
        bytes += fmt::format("{}\n", number);
    }
    CHECK(shown(bytes, 5, {8, 10}) ==
          "100\n101\n[pastor: the output has reached its limit; from here only its end is kept]\n"
          "[pastor: 384 bytes left out]\n198\n199\n");
}

TEST_CASE("a journal cut at any byte gives the whole events before the cut") {
    const TemporaryFolder temporary;
    const RoundFolder folder{temporary.path};
    write_file(folder.journal(), "");
    Loop loop;
    Journal journal(loop, folder, "t1-r1-0", [] {});
    journal.record(event::Started{});
    journal.show("hello");
    journal.record(event::Ended{Ending::finished});
    const std::string whole = read_file(folder.journal(), 1 << 20).value();
    REQUIRE(std::count(whole.begin(), whole.end(), '\n') == 3);

    for (std::size_t size = 0; size <= whole.size(); ++size) {
        const std::string kept = whole.substr(0, size);
        write_file(folder.journal(), kept + std::string("\0\0\n", 3));
        JournalReader reader(folder);
        long read = 0;
        while (reader.next()) {
            ++read;
        }
        const bool lacks_only_newline = whole[size] == '\n';
        CHECK(read - (lacks_only_newline ? 1 : 0) <= std::count(kept.begin(), kept.end(), '\n'));
        CHECK(read >= std::count(kept.begin(), kept.end(), '\n'));
    }
}

TEST_CASE("a claim is remembered after its release, and a launch id cannot be a path") {
    const TemporaryFolder root;
    frame::Start start;
    start.plan.launch = new_launch_id(31, 1);
    Claims(root.path).claim(start);

    const Claims claims(root.path);
    CHECK(claims.hello().claims == Strings{start.plan.launch});
    claims.release(start.plan.launch);
    CHECK(claims.claimed(start.plan.launch));
    CHECK(claims.hello().claims.empty());
    CHECK(claims.hello().highest_task == 31);
    CHECK(code_thrown_by([&] { claims.release("t1-/../.."); }) == "protocol_error");
}

}  // namespace pastor::test
