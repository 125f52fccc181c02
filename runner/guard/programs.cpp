#include "runner/guard/programs.hpp"

#include <unistd.h>

#include <array>
#include <set>

#include "core/base/error.hpp"
#include "core/base/time.hpp"
#include "profiles/commands/tools.hpp"

namespace pastor {
namespace {

constexpr const char* kLoader = "ld.so";
constexpr std::array kLoaders{"/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1",
                              "/lib/ld-musl-x86_64.so.1", "/lib/ld-musl-aarch64.so.1"};
/// A task can change its PATH, and git keeps a second copy of itself.
constexpr std::string_view kUsualFolders =
    ":/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin:/usr/lib/git-core:/usr/libexec/git-core";
/// More than the kernel's five levels of scripts, with a loader and an interpreter besides.
constexpr std::size_t kMostExecutables = 12;
constexpr std::size_t kMostKnown = 1024;

ProgramFile::Version version_in(const struct stat& facts) {
    return {facts.st_dev, facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
}

Fd open_to_read(const std::string& path) {
    return Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

bool same_bytes(const Fd& a, const Fd& b) {
    ::lseek(a.get(), 0, SEEK_SET);
    while (a && b) {
        const std::string bytes = read_some(a.get());
        if (bytes != read_some(b.get())) {
            break;
        }
        if (bytes.empty()) {
            return true;
        }
    }
    return false;
}

/// As the kernel reads it: a program, and all the rest as one argument.
Strings interpreter_in(std::string_view head) {
    if (!head.starts_with("#!")) {
        return {};
    }
    const std::string_view line =
        trim(head.substr(2, head.find_first_of(std::string_view("\n\0", 2)) - 2));
    const auto end = std::min(line.find_first_of(" \t"), line.size());
    Strings words{std::string(line.substr(0, end)), std::string(trim(line.substr(end)))};
    std::erase(words, "");
    return words;
}

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// The loader's own options come before the program. `called` gains what `--argv0` says.
Strings::const_iterator past_loader_options(const Strings& arguments, std::string& called) {
    constexpr std::array kWithValue{
        "--library-path",         "--preload",           "--audit", "--inhibit-rpath",
        "--glibc-hwcaps-prepend", "--glibc-hwcaps-mask", "--argv0"};
    auto word = arguments.begin();
    for (; word != arguments.end() && word->starts_with("--"); ++word) {
        if (contains(kWithValue, *word) && word + 1 != arguments.end()) {
            called = *word == "--argv0" ? word[1] : called;
            ++word;
        }
    }
    return word;
}

}  // namespace

Strings Executable::words_as(const std::string& name) const {
    Strings words{name};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return words;
}

std::optional<ProgramFile> ProgramFile::of(Fd fd) {
    struct stat facts {};
    if (!fd || ::fstat(fd.get(), &facts) != 0 || !S_ISREG(facts.st_mode)) {
        return std::nullopt;
    }
    return ProgramFile{std::move(fd), version_in(facts),
                       (facts.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0};
}

Programs::Programs(const Strings& names, std::string_view search_path, const Caller& view)
    : root_(view.open("/")) {
    const auto add = [&](const std::string& name, const std::string& path) {
        if (const auto file = ProgramFile::of(view.open(path));
            file && std::get<2>(file->version) > 0) {
            installed_.insert(
                {std::get<2>(file->version),
                 {name, fmt::format("/proc/self/fd/{}{}", root_.get(), path_of(file->fd).string()),
                  file->version}});
        }
    };
    std::set<std::string> wanted(names.begin(), names.end());
    wanted.insert(multi_call_programs().begin(), multi_call_programs().end());
    std::set<fs::path> searched;
    for (const auto& path : split(std::string(search_path).append(kUsualFolders), ':')) {
        const Fd folder = path.starts_with('/') ? view.open(path) : Fd();
        if (!folder || !searched.insert(path_of(folder)).second) {
            continue;
        }
        for (const auto& name : wanted) {
            if (::faccessat(folder.get(), name.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
                add(name, fmt::format("{}/{}", path, name));
            }
        }
    }
    for (const char* loader : kLoaders) {
        add(kLoader, loader);
    }
}

const Programs::Facts& Programs::facts_of(const ProgramFile& file) {
    const Version& version = file.version;
    if (const auto found = known_.find(version); found != known_.end()) {
        return found->second;
    }
    const Fd bytes = open_to_read(fmt::format("/proc/self/fd/{}", file.fd.get()));
    Facts facts{path_of(file.fd), {}, interpreter_in(read_some(bytes.get(), 256))};
    const auto [first, last] = installed_.equal_range(std::get<2>(version));
    for (auto entry = first; entry != last; ++entry) {
        const Installed& program = entry->second;
        if (!contains(facts.genuine, program.name) &&
            (program.version == version || same_bytes(bytes, open_to_read(program.path)))) {
            facts.genuine.push_back(program.name);
        }
    }
    // A file can change twice within one tick of its clock.
    if (Time(Seconds(std::get<3>(version) + 2)) > current_time()) {
        return fleeting_ = std::move(facts);
    }
    if (known_.size() == kMostKnown) {
        known_.clear();
    }
    return known_[version] = std::move(facts);
}

bool Programs::runs(pid_t process, std::string_view name) {
    const auto file = ProgramFile::of(
        Fd(::open(fmt::format("/proc/{}/exe", process).c_str(), O_PATH | O_CLOEXEC)));
    return file && contains(facts_of(*file).genuine, name);
}

std::vector<Executable> Programs::executables_of(const Caller& caller, const ProgramFile& file,
                                                 const std::string& path, const Strings& argv) {
    std::vector<Executable> executables;
    add_executables(caller, file, path, argv.empty() ? Strings{path} : argv, executables);
    return executables;
}

void Programs::add_executables(const Caller& caller, const ProgramFile& file,
                               const std::string& path, const Strings& argv,
                               std::vector<Executable>& executables) {
    if (executables.size() >= kMostExecutables) {
        throw Error("too_large", "it goes through too many scripts to follow");
    }
    const Facts facts = facts_of(file);
    const std::string called = base_name(argv[0]);
    Executable executable{
        facts.path, {called, base_name(path)}, facts.genuine, {argv.begin() + 1, argv.end()}};
    const auto& multi_call = multi_call_programs();
    const auto many = std::find_first_of(facts.genuine.begin(), facts.genuine.end(),
                                         multi_call.begin(), multi_call.end());
    const bool is_many = many != facts.genuine.end();
    if (is_many) {
        std::erase_if(executable.genuine,
                      [&](const auto& name) { return name != called && name != *many; });
    }
    executable.names.push_back(base_name(facts.path));
    executable.names.insert(executable.names.end(), executable.genuine.begin(),
                            executable.genuine.end());
    std::sort(executable.names.begin(), executable.names.end());
    executable.names.erase(std::unique(executable.names.begin(), executable.names.end()),
                           executable.names.end());
    std::erase(executable.names, "");
    executables.push_back(executable);

    const auto follow = [&](const std::string& program, const Strings& words) {
        if (const auto next = ProgramFile::of(caller.open(program))) {
            add_executables(caller, *next, program, words, executables);
        }
    };
    const Strings& arguments = executable.arguments;
    if (!facts.interpreter.empty()) {
        Strings words = facts.interpreter;
        words.push_back(path);
        words.insert(words.end(), arguments.begin(), arguments.end());
        follow(words[0], words);
    } else if (executable.is(kLoader)) {
        std::string name;
        if (const auto program = past_loader_options(arguments, name); program != arguments.end()) {
            Strings words(program, arguments.end());
            words[0] = name.empty() ? *program : name;
            follow(*program, words);
        }
    } else if (is_many && called.starts_with(*many) && !arguments.empty()) {
        executables.push_back(
            {facts.path, {base_name(arguments[0])}, {}, {arguments.begin() + 1, arguments.end()}});
    } else if (std::any_of(executable.names.begin(), executable.names.end(), is_interpreter)) {
        add_script(caller, executable, executables);
    }
}

/// `node npm-cli.js publish` and `python -m twine upload` start no program of that name.
void Programs::add_script(const Caller& caller, const Executable& interpreter,
                          std::vector<Executable>& executables) {
    const Strings& arguments = interpreter.arguments;
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
        if (*word == "-c") {
            return;
        }
        if (*word == "-m" && word + 1 != arguments.end()) {
            return executables.push_back(
                {interpreter.file, {word[1]}, {}, {word + 2, arguments.end()}});
        }
        if (const auto script =
                ProgramFile::of(word->starts_with('-') ? Fd() : caller.open(*word))) {
            const Facts& facts = facts_of(*script);
            Strings names = facts.genuine;
            names.insert(names.end(), {base_name(*word), base_name(facts.path)});
            return executables.push_back(
                {facts.path, names, facts.genuine, {word + 1, arguments.end()}});
        }
    }
}

}  // namespace pastor
