#include "core/store/search_store.hpp"

#include "core/base/error.hpp"
#include "core/store/connection.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxSearchChars = 500;
constexpr int kPagesMergedAtOnce = 500;

/// A letter for private use, which is taken out of all that people write.
constexpr std::string_view kFacetMark = "\uE000";

/// A word that stands for a fact about a task. The last digit keeps the stemmer off it.
std::string facet(std::string_view kind, std::string_view value) {
    return fmt::format("{}{}{}0", kFacetMark, kind, short_hash(value));
}

Strings facets_of(const Task& task) {
    Strings facets{facet("task", ""), facet("state", name_of(task.state())),
                   facet("flock", task.flock), facet("job", task.job),
                   facet("machine", task.machine.value_or(""))};
    if (const auto& repo = task.request->repo) {
        facets.push_back(facet("repo", *repo));
        facets.push_back(facet("repo", repo->substr(repo->rfind('/') + 1)));
    }
    if (!task.live() && task.workspace && task.workspace->is_held()) {
        facets.push_back(facet("unkept", ""));
    }
    for (const TaskId parent : task.is_helper() ? std::vector<TaskId>{} : task.after) {
        facets.push_back(facet("parent", std::to_string(parent)));
    }
    return facets;
}

/// Chinese and Japanese have no spaces, so each wide character is made a word.
std::string with_word_breaks(std::string_view text) {
    std::string spaced;
    while (!text.empty()) {
        const bool is_ascii = static_cast<unsigned char>(text[0]) < 0x80;
        const std::string_view next =
            text.substr(0, is_ascii ? 1 : std::max<std::size_t>(first_chars(text, 1).size(), 1));
        if (next == kFacetMark) {
            spaced += ' ';
        } else if (!is_ascii && display_width(next) == 2) {
            spaced += fmt::format(" {} ", next);
        } else {
            spaced += next;
        }
        text.remove_prefix(next.size());
    }
    return spaced;
}

/// The old and the new name of each file.
std::string paths_in(std::string_view diff) {
    constexpr std::string_view kHeading = "diff --git ";
    std::string paths;
    while (!diff.empty()) {
        const std::string_view line = diff.substr(0, diff.find('\n'));
        if (line.starts_with(kHeading)) {
            paths +=
                replace_all(replace_all(line.substr(kHeading.size() - 1), " a/", " "), " b/", " ");
        }
        diff.remove_prefix(std::min(line.size() + 1, diff.size()));
    }
    return paths;
}

/// In quotes, nothing that a person types is an operator of FTS5.
Strings terms_in(const std::string& typed) {
    if (first_chars(typed, kMaxSearchChars) != typed) {
        throw Error("too_large", "a search may have {} characters", kMaxSearchChars);
    }
    Strings terms;
    bool is_phrase = false;
    // The spaces keep an empty part before a leading quote.
    for (const std::string& part :
         split(" " + replace_all(printable_line(typed), "\"", " \" "), '"')) {
        for (const std::string& word : is_phrase ? Strings{part} : split(part, ' ')) {
            if (std::any_of(word.begin(), word.end(),
                            [](unsigned char c) { return std::isalnum(c) != 0 || c >= 0x80; })) {
                terms.push_back(fmt::format("\"{}\"{}", with_word_breaks(word),
                                            word.ends_with('*') ? "*" : ""));
            }
        }
        is_phrase = !is_phrase;
    }
    if (terms.empty() && !trim(typed).empty()) {
        throw Error("usage_error", "a search finds words and numbers, and \"{}\" has none",
                    clip(typed, 80));
    }
    return terms;
}

std::optional<TaskId> task_named_by(const SearchFilter& filter) {
    const std::string_view words = trim(filter.words);
    return words.starts_with("t-") ? parse_task_name(words) : std::nullopt;
}

std::string query_for(const SearchFilter& filter) {
    Strings terms = task_named_by(filter) ? Strings{} : terms_in(filter.words);
    const auto require_any = [&](std::string_view kind, Strings values) {
        for (std::string& value : values) {
            value = facet(kind, value);
        }
        if (!values.empty()) {
            terms.push_back("(" + join(values, " OR ") + ")");
        }
    };
    Strings states;
    for (const State state : filter.states) {
        states.push_back(name_of(state));
    }
    require_any("state", states);
    require_any("flock", filter.flocks);
    require_any("repo", filter.repos);
    require_any("job", filter.job ? Strings{*filter.job} : Strings{});
    require_any("machine", filter.machine ? Strings{*filter.machine} : Strings{});
    require_any("unkept", filter.unkept ? Strings{""} : Strings{});
    require_any("parent", filter.parent ? Strings{std::to_string(*filter.parent)} : Strings{});
    return terms.empty() ? facet("task", "") : join(terms, " AND ");
}

}  // namespace

std::string SearchStore::text_of(const Task& task) {
    Strings parts{task.title, task.description.value_or(""),
                  paths_in(store_.joined_pieces(task.id, Piece::diff))};
    for (auto rows = db_.query("SELECT text FROM prompts WHERE task = ?", task.id); rows.next();) {
        parts.push_back(rows.text(0));
    }
    for (const Summary& summary : store_.summaries(task.id)) {
        parts.insert(parts.end(), {summary.title, summary.text});
    }
    return join(facets_of(task), " ") + "\n" + with_word_breaks(join(parts, "\n"));
}

void SearchStore::catch_up(int limit) {
    std::vector<TaskId> ids;
    for (auto rows = db_.query("SELECT task FROM search_backlog ORDER BY task DESC LIMIT ?", limit);
         rows.next();) {
        ids.push_back(rows.number(0));
    }
    if (ids.empty()) {
        return;
    }
    // FTS5 writes a segment whenever an id is lower than the one before, or a statement that may
    // fail halfway begins. So the deletions go first, and the ids rise.
    std::reverse(ids.begin(), ids.end());
    db_.run("DELETE FROM search WHERE rowid IN (SELECT task FROM search_backlog WHERE task >= ?)",
            ids[0]);
    db_.run("DELETE FROM search_backlog WHERE task >= ?", ids[0]);
    for (const TaskId id : ids) {
        if (const auto task = store_.task(id)) {
            db_.run("INSERT INTO search (rowid, text) VALUES (?, ?)", id, text_of(*task));
        }
    }
}

bool SearchStore::is_behind() { return db_.query("SELECT 1 FROM search_backlog").next(); }

std::int64_t SearchStore::backlog() { return db_.number("SELECT count(*) FROM search_backlog"); }

/// Ids rise with time, so halving finds it with no index.
TaskId SearchStore::first_made_since(Time since) {
    TaskId low = 1;
    for (TaskId high = store_.last_task_id() + 1; low < high;) {
        const TaskId middle = low + (high - low) / 2;
        auto row = db_.query(
            "SELECT body ->> 'created_at' < ? FROM tasks WHERE id >= ? ORDER BY id LIMIT 1", since,
            middle);
        if (row.next() && row.number(0) != 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

std::vector<TaskId> SearchStore::find(const SearchFilter& filter) {
    TaskId first = filter.since ? first_made_since(*filter.since) : 1;
    TaskId end = filter.before.value_or(store_.last_task_id() + 1);
    if (const auto named = task_named_by(filter)) {
        first = std::max(first, *named);
        end = std::min(end - 1, *named) + 1;
    }
    auto rows = db_.query(
        fmt::format("SELECT rowid FROM search (?) WHERE rowid >= ? AND rowid < ?{}"
                    " ORDER BY rowid DESC LIMIT ?",
                    filter.all ? ""
                               : " AND EXISTS (SELECT 1 FROM tasks INDEXED BY tasks_listed"
                                 " WHERE id = search.rowid AND (live OR unread))"),
        query_for(filter), first, end, filter.limit);
    std::vector<TaskId> ids;
    while (rows.next()) {
        ids.push_back(rows.number(0));
    }
    return ids;
}

bool SearchStore::compact(bool is_first) {
    // A negative count merges all segments into one. Fewer than two changes mean nothing was done.
    const std::int64_t before = store_.writes();
    db_.run("INSERT INTO search (search, rank) VALUES ('merge', ?)",
            is_first ? -kPagesMergedAtOnce : kPagesMergedAtOnce);
    return store_.writes() - before >= 2;
}

}  // namespace pastor
