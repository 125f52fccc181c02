#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/base/text.hpp"
#include "core/base/time.hpp"
#include "core/config/problem.hpp"

namespace pastor {

/// One TOML table being read. A value of the wrong shape becomes a `Problem` with its line and
/// reads as absent, so that one pass finds everything that is wrong.
class Table {
public:
    /// Nothing when `text` is not TOML.
    static std::optional<Table> parse(const std::string& file, std::string_view text,
                                      Problems& problems);

    /// The table's own key within its parent.
    const std::string& name() const { return name_; }
    Strings keys() const;
    bool has(const std::string& key) const;
    bool has_table(const std::string& key) const;
    bool has_text(const std::string& key) const;
    /// The table's own line if it lacks `key`.
    int line_of(const std::string& key) const;
    /// All of it, for a table whose keys are not pastor's.
    Json json() const;

    std::optional<std::string> text(const std::string& key);
    std::optional<bool> flag(const std::string& key);
    std::optional<int> number(const std::string& key, int least, int most = 100'000);
    std::optional<std::vector<int>> numbers(const std::string& key, int least, int most);
    /// A number, or text such as "$2.50".
    std::optional<double> dollars(const std::string& key);
    /// How a duration of zero may be written, if at all.
    enum class Zero { refused, as_never, as_number };
    std::optional<Seconds> duration(const std::string& key, Zero zero = Zero::refused);
    std::optional<Strings> texts(const std::string& key);
    /// The same, where a single text stands for a list of one.
    std::optional<Strings> text_or_texts(const std::string& key);
    std::optional<Table> table(const std::string& key);
    /// Each `[key.NAME]`.
    std::vector<Table> named_tables(const std::string& key);
    /// Each `[[key]]`.
    std::vector<Table> listed_tables(const std::string& key);

    /// A string that must be one of `known`, which are the names of a `what`.
    std::optional<std::string> one_of(const std::string& key, std::string_view what,
                                      const Strings& known);

    /// The same for a fixed list, which the schema then has too.
    std::optional<std::string> chosen_name(const std::string& key, const Strings& known);

    template <NamedEnum Enum>
    std::optional<Enum> choice(const std::string& key) {
        const auto known = names(Enum{});
        const auto name = chosen_name(key, Strings(known.begin(), known.end()));
        return name ? from_name<Enum>(*name) : std::nullopt;
    }

    /// Accepts keys of the earlier pastor that mean nothing here, each with a warning.
    void unused(const Strings& keys, std::string_view why);
    /// Accepts every key, once an error has left it unclear which ones belong.
    void accept_any_key() { unused_ = keys(); }

    /// Has `finish` say of these keys that they belong elsewhere, such as "in flock.toml".
    void belong(const Strings& keys, const std::string& where);
    const Strings& asked() const { return asked_; }

    /// Reports every key that nothing has asked for.
    void finish();

    /// `key` may be empty or absent, for a problem with the table as a whole.
    void error(const std::string& key, std::string message, std::string fix);
    void warning(const std::string& key, std::string message, std::string fix);

private:
    struct Node;
    Table(std::shared_ptr<const Node> node, std::string path, std::string name);
    Table child(const Node& node, const std::string& key) const;
    /// `shape` is the JSON Schema of what is asked for.
    std::optional<Node> ask(const std::string& key, std::string_view shape);
    void note(const std::string& key, std::string_view shape) const;
    void report(Severity severity, const std::string& key, std::string message, std::string fix);

    std::shared_ptr<const Node> node_;
    std::string path_;
    std::string name_;
    Strings asked_;
    Strings unused_;
    StringMap elsewhere_;
};

}  // namespace pastor
