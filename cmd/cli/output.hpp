#pragma once

#include <functional>

#include "cmd/cli/endpoint.hpp"
#include "core/policy/lists.hpp"

// Everything that the CLI prints passes through here, and loses its power over the terminal.
namespace pastor::cli {

void print(std::string_view text);
void print_json(const Json& json);
void print_json_line(const Json& json);
template <typename Reply>
void print_json(const Received<Reply>& reply) {
    print_json(reply.json);
}
template <typename Reply>
void print_json_line(const Received<Reply>& reply) {
    print_json_line(reply.json);
}

enum class Paint { bold = 1, bad = 31, good = 32, wary = 33, busy = 36 };

/// Printable `text`, in colour if stdout is a terminal and NO_COLOR is not set.
std::string painted(std::string_view text, Paint paint);
/// A state or a result, in the colour that goes with it.
std::string painted_state(std::string_view word);
/// For text of which every part is printable or `painted`.
void print_painted(std::string_view text);

/// Nothing if stdout is not a terminal.
std::optional<std::size_t> terminal_width();

/// One printable line, or "-" for none.
std::string or_dash(std::string_view text);

/// A line for a person, on stderr.
void notify(std::string_view text);

/// A sentence on a terminal; otherwise, or with `as_json`, the object with code and message.
void report_failure(const std::exception& failure, bool as_json);

/// A value as people read it: lists joined, booleans as yes and no, null as nothing.
std::string text_of(const Json& value);

/// "2 queued, 1 running", from an object of counts.
std::string counts_of(const Json& counts);

/// Left-aligned, two spaces apart, with "-" for an empty cell. On a terminal it is made to fit.
class Table {
public:
    Table(std::initializer_list<const char*> headings) { add_columns(headings); }

    /// Such as those of `--wide`; before any row.
    void add_columns(std::initializer_list<const char*> headings);
    /// Each cell shows as its `text_of`. Those beyond the last column are left out.
    void add(const std::vector<Json>& cells);
    void print() const;

private:
    /// Each begins with its heading.
    std::vector<Strings> columns_;
};

/// The `key: value` lines of a `describe`.
class Fields {
public:
    /// A value shows as its `text_of`, or as "-" if that is empty.
    void add(std::string_view key, const Json& value);
    void add_if_any(std::string_view key, const Json& value);
    /// Text of any length, indented beneath the line before so that it cannot pass for a field.
    void add_text(std::string_view text);
    /// One line for each layer that gave rules.
    void add_rules(std::string_view key, const Rules& rules);

    void print() const { cli::print(lines_); }
    const std::string& text() const { return lines_; }

private:
    std::string lines_;
};

}  // namespace pastor::cli
