#pragma once

#include <sys/stat.h>

#include <tuple>

#include "runner/guard/caller.hpp"

namespace pastor {

/// A regular file that could be run.
struct ProgramFile {
    /// Changes whenever the file does.
    using Version = std::tuple<dev_t, ino_t, off_t, time_t, long>;

    /// Nothing if `fd` is empty or no regular file.
    static std::optional<ProgramFile> of(Fd fd);

    Fd fd;
    Version version;
    bool is_executable = false;
};

/// One program that a start would run. A script comes with its interpreter, and the loader or an
/// interpreter with the program that it is given.
struct Executable {
    std::string file;
    /// Every name that it goes by: as it was called, as its file is named, and `genuine`.
    Strings names;
    /// The installed programs that it is, byte for byte.
    Strings genuine;
    Strings arguments;

    Strings words_as(const std::string& name) const;
    bool is(std::string_view program) const { return contains(genuine, program); }
};

/// Tells what a file really is, by comparing it with the programs that were installed when the
/// round began.
class Programs {
public:
    Programs(const Strings& names, std::string_view search_path, const Caller& view);

    /// The first is `file` itself.
    std::vector<Executable> executables_of(const Caller& caller, const ProgramFile& file,
                                           const std::string& path, const Strings& argv);

    /// Whether a running process is the installed program `name`.
    bool runs(pid_t process, std::string_view name);

private:
    using Version = ProgramFile::Version;
    struct Installed {
        std::string name;
        fs::path path;
        Version version;
    };
    struct Facts {
        std::string path;
        Strings genuine;
        /// The words after `#!`.
        Strings interpreter;
    };

    const Facts& facts_of(const ProgramFile& file);
    void add_executables(const Caller& caller, const ProgramFile& file, const std::string& path,
                         const Strings& argv, std::vector<Executable>& executables);

    void add_script(const Caller& caller, const Executable& interpreter,
                    std::vector<Executable>& executables);

    /// The root of the task's files, which in a container are not the machine's.
    Fd root_;
    /// By size.
    std::multimap<off_t, Installed> installed_;
    std::map<Version, Facts> known_;
    Facts fleeting_;
};

}  // namespace pastor
