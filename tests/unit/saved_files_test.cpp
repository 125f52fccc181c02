#include "head/config/saved_files.hpp"

#include <fcntl.h>

#include "core/config/load_copy.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {
namespace {

constexpr const char* kWholeFile = "[defaults]\ntimeout = '1h'\ndeny = ['Edit']\n";

/// One file that has been read whole, and a clock that stands still at its last change.
struct EditedFile {
    EditedFile() {
        write_file(path, kWholeFile);
        REQUIRE(read() == kWholeFile);
    }

    std::string read() {
        Problems problems;
        std::string text = files.read(path, problems);
        CHECK(problems.empty());
        return text;
    }

    std::string read_later() {
        ahead += Seconds(3);
        return read();
    }

    SavedFiles::Clock::time_point now() const {
        const auto changed = fs::last_write_time(fs::exists(path) ? path : folder.path);
        return std::chrono::file_clock::to_sys(changed) + ahead;
    }

    TemporaryFolder folder;
    fs::path path = folder.path / "pastor.toml";
    Seconds ahead{0};
    SavedFiles files{[this] { return now(); }};
};

}  // namespace

TEST_CASE("a file that is open for writing is not read, however long that takes") {
    EditedFile file;
    Fd writer = open_file(file.path, O_WRONLY | O_TRUNC);
    CHECK(file.read_later() == kWholeFile);
    write_all(writer.get(), "[defaults]\ndeny = ['Edit']\n");
    CHECK(file.read_later() == kWholeFile);
    CHECK(file.files.is_open(file.path));

    Problems problems;
    SavedFiles().read(file.path, problems);
    CHECK(problems.at(0).message == "is being saved");

    writer = Fd();
    CHECK(file.read() == "[defaults]\ndeny = ['Edit']\n");
}

TEST_CASE("a file that looks cut short counts once it has been left alone") {
    EditedFile file;
    const std::string text = GENERATE("", "[defaults]\n", "[defaults]\ntimeout = '2h'\n");
    if (GENERATE(false, true)) {
        fs::rename(file.path, file.folder.path / "pastor.toml~");
        CHECK(file.read() == kWholeFile);
    }
    write_file(file.path, text);
    CHECK(file.read() == kWholeFile);
    CHECK(file.files.time_to_settle() > Seconds(0));
    CHECK(file.read_later() == text);
    CHECK_FALSE(file.files.time_to_settle());
}

TEST_CASE("an edit that keeps the end of a file counts at once, and a removal in the end") {
    EditedFile file;
    write_file(file.path, std::string("# More.\n") + kWholeFile);
    CHECK(file.read().starts_with("# More."));
    fs::remove(file.path);
    CHECK(file.read_later().empty());
}

TEST_CASE("a last line that also stands further up does not pass for the end") {
    EditedFile file;
    const std::string whole = "allow = [\n]\ndeny = [\n'Edit'\n]\n";
    write_file(file.path, whole);
    REQUIRE(file.read_later() == whole);
    file.ahead = {};
    write_file(file.path, "allow = [\n]\n");
    CHECK(file.read() == whole);
}

TEST_CASE("the stored copy of a config has no key, and finds it again in a broken file") {
    const std::string file =
        "[agents.a]\nkind = 'shell'\nenv = { ODD = 'made-up-value', DIR = '~/a/folder' }\n"
        "[defaults.env]\nURL = \"postgres://me:hunter2@db\"\n";
    const std::string copy = with_keys_left_out(file);
    CHECK_THAT(copy, !Catch::Contains("made-up") && !Catch::Contains("hunter2"));
    CHECK(with_keys_left_out(copy) == copy);

    const Config config = config_of(with_keys_from(copy, file + "[broken"));
    CHECK(config.agent("a").env == config_of(file).agent("a").env);
    CHECK(config.defaults.env == config_of(file).defaults.env);

    DeskHead without(config_of(with_keys_from(copy, "")));
    CHECK(code_thrown_by([&] { without.submit(); }) == "config_error");
}

TEST_CASE("a queued task never moves to the implicit local") {
    DeskHead head(config_of("", "[[machine]]\nname = 'box'\nssh = 'box'\n"));
    head.transaction([&] { head.ledger.set_cordon("box", ""); });
    const TaskId queued = head.submit();
    head.ledger.set_config(config_of(""));
    head.receive("local", frame::Hello{kProtocolVersion, "instance", {}, 0});

    CHECK(head.starts.empty());
    CHECK_THAT(head.ledger.task(queued).error().value(), Catch::Contains("no longer declares"));
    CHECK(head.machine_of(head.submit()) == "local");
}

TEST_CASE("each round has the variables that the config has when it starts") {
    const auto with_key = [](const char* env) {
        return config_of(fmt::format("[agents.claude]\nenv = {{ {} }}", env));
    };
    DeskHead head(with_key("A_KEY = 'the-first-key', B_KEY = 'soon-removed'"));
    head.end(head.submit(), Ending::timed_out);
    head.ledger.set_config(with_key("A_KEY = 'the-second-key'"));
    head.transaction([&] { actions::resume(head.ledger, 1, {}); });

    const StringMap& env = head.starts.at(1).plan.env;
    CHECK(env.at("A_KEY") == "the-second-key");
    CHECK_FALSE(env.contains("B_KEY"));
    CHECK(head.store.plan(1).value().env.at("A_KEY") == "[hidden]");
    CHECK(head.store.task(1).value().setup->env.empty());
}

}  // namespace pastor::test
