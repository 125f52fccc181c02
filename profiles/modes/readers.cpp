#include "profiles/modes/readers.hpp"

#include <array>
#include <cctype>

namespace pastor {
namespace {

constexpr std::string_view kHistoryLetters = "abcgimpqrstuwzEFPRW";
constexpr std::string_view kHistoryValued = "nBCGLMSU";
constexpr std::string_view kHistoryOptions =
    "abbrev abbrev-commit after all all-match ancestry-path author before boundary branches cached "
    "check cherry cherry-pick color committer compact-summary count date date-order decorate "
    "diff-algorithm diff-filter dirstat email exit-code find-copies find-renames first-parent "
    "follow format full-history full-index function-context graph grep histogram ignore-all-space "
    "ignore-blank-lines ignore-space-change invert-grep left-right max-count merge-base merges "
    "minimal name-only name-status no-color no-decorate no-ext-diff no-merges no-patch no-renames "
    "no-textconv not numbered numstat oneline parents patch patience pretty quiet raw "
    "regexp-ignore-case relative remotes reverse shortstat since skip staged stat summary tags "
    "topo-order unified until word-diff binary color-moved color-words ignore-space-at-eol "
    "no-prefix no-walk pickaxe-all pickaxe-regex";

// Left out on purpose: whatever follows links while it recurses (`grep -R`, `ls -L`), takes
// names from a file (`wc --files0-from`), or writes to an operand (`uniq`).
constexpr std::array kReaders = std::to_array<Reader>({
    {"cat", "AbEnsTv", "", "number"},
    {"cut", "s", "bcdf", "characters delimiter fields"},
    {"grep", "abchiloqrsvwxEFHILPn", "emABC",
     "color count exclude exclude-dir extended-regexp files-with-matches fixed-strings "
     "ignore-case include invert-match line-number recursive word-regexp"},
    {"head", "qv", "cn", "bytes lines"},
    {"ls", "adhilrstARS", "", "all almost-all color"},
    {"nl", "", "bw", ""},
    {"pwd", "", "", ""},
    {"rg", "cilnosuvwxFNSU", "egmtABC",
     "count files files-with-matches fixed-strings glob hidden ignore-case line-number max-count "
     "no-heading type"},
    {"sort", "fhnruV", "kt", "numeric-sort reverse unique"},
    {"tail", "qv", "cn", "bytes lines"},
    {"true", "", "", ""},
    {"wc", "clmw", "", "bytes lines words"},

    {"git blame", "belnpstw", "CLM", "date line-porcelain porcelain show-email"},
    {"git branch", "arv", "", "all list remotes show-current verbose"},
    {"git cat-file", "epst", "", ""},
    {"git describe", "", "", "abbrev all always long tags"},
    {"git diff", kHistoryLetters, kHistoryValued, kHistoryOptions},
    // Not --depth or --prune: they make files beside git's config, where nothing may be written.
    {"git fetch", "nqv", "", "all dry-run no-tags quiet tags verbose"},
    {"git grep", "chilnpqvwEFILPW", "eABC",
     "and cached count extended-regexp files-with-matches fixed-strings ignore-case line-number "
     "name-only not or word-regexp"},
    {"git log", kHistoryLetters, kHistoryValued, kHistoryOptions},
    {"git ls-files", "cdmostz", "", "cached deleted exclude-standard modified others stage"},
    {"git ls-tree", "dlrtz", "", "full-tree long name-only"},
    {"git merge-base", "a", "", "all fork-point is-ancestor"},
    {"git remote", "v", "", "verbose"},
    {"git rev-list", kHistoryLetters, kHistoryValued, kHistoryOptions},
    {"git rev-parse", "q", "", "abbrev-ref is-inside-work-tree quiet short show-toplevel verify"},
    {"git shortlog", "ens", "", kHistoryOptions},
    {"git show", kHistoryLetters, kHistoryValued, kHistoryOptions},
    {"git show-ref", "", "", "head heads tags verify"},
    {"git status", "bsvz", "u", "branch ignored long porcelain short untracked-files"},
    {"git tag", "l", "n", "list sort"},
});

}  // namespace

bool Reader::permits(std::string_view option) const {
    if (option.starts_with("--")) {
        return option == "--" ||
               contains(split(long_options, ' '), option.substr(2, option.find('=') - 2));
    }
    for (const char letter : option.substr(1)) {
        if (contains(valued_letters, letter)) {
            return true;
        }
        if (!contains(letters, letter) && std::isdigit(static_cast<unsigned char>(letter)) == 0) {
            return false;
        }
    }
    return true;
}

Strings reader_programs() {
    Strings names;
    for (const Reader& reader : kReaders) {
        names.emplace_back(reader.name.substr(0, reader.name.find(' ')));
    }
    return names;
}

const Reader* find_reader(std::string_view name) {
    const auto* found = std::find_if(kReaders.begin(), kReaders.end(),
                                     [&](const Reader& reader) { return reader.name == name; });
    return found != kReaders.end() ? found : nullptr;
}

}  // namespace pastor
