#include "profiles/commands/operands.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

namespace pastor {
namespace {

constexpr unsigned kAllModeBits = 07777;
constexpr unsigned kAccessBits = 0777;

/// The bits that a mode turns on and off.
struct ModeChange {
    unsigned on = 0;
    unsigned off = 0;

    void apply(char operation, unsigned bits, unsigned whose) {
        const unsigned cleared = operation == '=' ? whose & ~bits : operation == '-' ? bits : 0;
        const unsigned set = operation == '-' ? 0 : bits;
        on = (on & ~cleared) | set;
        off = (off & ~set) | cleared;
    }
};

std::optional<unsigned> octal_mode(std::string_view digits) {
    unsigned bits = 0;
    const char* const end = digits.data() + digits.size();
    const auto read = std::from_chars(digits.data(), end, bits, 8);
    return read.ec == std::errc() && read.ptr == end && bits <= kAllModeBits ? std::optional(bits)
                                                                             : std::nullopt;
}

/// The bits of those of `letters` that `text` has.
template <std::size_t Count>
unsigned bits_named(std::string_view text, std::string_view letters,
                    const std::array<unsigned, Count>& bits) {
    unsigned sum = 0;
    for (std::size_t at = 0; at < Count; ++at) {
        sum |= contains(text, letters[at]) ? bits.at(at) : 0;
    }
    return sum;
}

/// Such as `go-w+x`. With no letter before the sign the umask decides, so it counts as `a`.
bool apply_clause(std::string_view clause, ModeChange& change) {
    const std::string_view who = clause.substr(0, clause.find_first_not_of("ugoa"));
    const unsigned whose = who.empty()
                               ? kAllModeBits
                               : bits_named<4>(who, "ugoa", {04700, 02070, 01007, kAllModeBits});
    clause.remove_prefix(who.size());
    if (clause.empty()) {
        return false;
    }
    while (!clause.empty()) {
        const std::string_view what = clause.substr(1, clause.find_first_of("+-=", 1) - 1);
        auto bits = octal_mode(what);
        if (what == "u" || what == "g" || what == "o") {
            const unsigned shift = what == "u" ? 6 : (what == "g" ? 3 : 0);
            if (((change.on | change.off) >> shift & 7U) == 7U) {
                bits = (change.on >> shift & 7U) * 0111;
            }
        } else if (what.find_first_not_of("rwxXst") == std::string_view::npos) {
            bits = bits_named<6>(what, "rwxXst", {0444, 0222, 0111, 0111, 06000, 01000});
        }
        if (!bits || !contains(std::string_view("+-="), clause[0])) {
            return false;
        }
        change.apply(clause[0], *bits & whose, whose);
        clause.remove_prefix(what.size() + 1);
    }
    return true;
}

}  // namespace

std::optional<std::string> usual_mode(std::string_view word) {
    if (const auto bits = octal_mode(word)) {
        return fmt::format("{:03o}", *bits);
    }
    ModeChange change;
    for (const auto& clause : split(word, ',')) {
        if (!apply_clause(clause, change)) {
            return std::nullopt;
        }
    }
    if (((change.on | change.off) & kAccessBits) == kAccessBits) {
        return fmt::format("{:03o}", change.on);
    }
    return fmt::format("+{:o}-{:o}", change.on, change.off);
}

std::optional<std::string> usual_signal(std::string_view word) {
    constexpr std::array<std::pair<const char*, const char*>, 5> kSignals{
        {{"1", "HUP"}, {"2", "INT"}, {"3", "QUIT"}, {"9", "KILL"}, {"15", "TERM"}}};
    const std::string typed = lower(word);
    for (const auto& [number, name] : kSignals) {
        if (typed == number || typed == lower(name) || typed == "sig" + lower(name)) {
            return name;
        }
    }
    return std::nullopt;
}

}  // namespace pastor
