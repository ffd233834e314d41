// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/pickle.h"

#include "base/error.h"

#include <bit>
#include <charconv>
#include <map>

namespace gr::amc {
namespace {

constexpr int64_t most_short = 256, part_bytes = 1 << 16;
constexpr auto damaged = "it is damaged or not a pickle";

//! Collects a string of any length.
class string_builder
{
public:
    explicit string_builder(storage& home) : d_home(home) {}

    void add(int c)
    {
        d_made.text += static_cast<char>(c);
        if (std::ssize(d_made.text) == part_bytes)
            flush();
    }

    pickle::value finish(bool always_on_disk = false)
    {
        if (always_on_disk || d_made.bytes.home != nullptr ||
            std::ssize(d_made.text) > most_short)
            flush();
        d_made.text.shrink_to_fit();
        return std::move(d_made);
    }

private:
    void flush()
    {
        if (d_made.bytes.home == nullptr)
            d_made.bytes = d_home.scratch();
        d_home.append(d_made.bytes, d_made.text);
        d_made.text.clear();
    }

    storage& d_home;
    pickle::value d_made{ .kind = pickle::kind::string };
};

} // namespace

class pickle::parser
{
public:
    parser(const byte_range& file, std::vector<value>& values)
        : d_stream(file), d_home(*file.home), d_values(values)
    {
    }

    int run()
    {
        for (int code = next(); code != '.'; code = next())
            if (!push_plain(code))
                combine(code);
        return pop();
    }

private:
    int next()
    {
        const int c = d_stream.sbumpc();
        if (c == std::streambuf::traits_type::eof())
            reject("it is cut off or not a pickle");
        return c;
    }

    int64_t little_endian(int bytes)
    {
        require(bytes <= 8, damaged);
        uint64_t out = 0;
        for (int i = 0; i < bytes; ++i)
            out |= static_cast<uint64_t>(next()) << 8 * i;
        return static_cast<int64_t>(out);
    }

    double signed_number(int bytes)
    {
        const int64_t bits = little_endian(bytes), spare = (64 - 8 * bytes) % 64;
        return static_cast<double>(bits << spare >> spare);
    }

    std::string line()
    {
        std::string out;
        for (int c = next(); c != '\n'; c = next()) {
            out += static_cast<char>(c);
            require(std::ssize(out) <= most_short, damaged);
        }
        return out;
    }

    template <class Number>
    Number line_number()
    {
        const std::string digits = line();
        Number out = 0;
        require(std::from_chars(digits.data(), digits.data() + digits.size(), out).ec ==
                    std::errc(),
                damaged);
        return out;
    }

    int hexadecimal(int digits)
    {
        int out = 0;
        for (int i = 0; i < digits; ++i) {
            const int c = next();
            out = 16 * out + ((c <= '9' ? c : c + 9) & 15);
        }
        return out;
    }

    //! A string of protocol 0, which ends at its quote, or at the line's end.
    value escaped(int end)
    {
        string_builder out(d_home);
        for (int c = next(); c != end; c = next()) {
            if (c == '\\') {
                c = next();
                c = c == 'x'   ? hexadecimal(2)
                    : c == 'u' ? hexadecimal(4)
                    : c == 'n' ? '\n'
                    : c == 'r' ? '\r'
                    : c == 't' ? '\t'
                               : c;
                if (c > 255)
                    reject("it has text beyond Latin-1: save it with protocol 4");
            }
            out.add(c);
        }
        if (end != '\n')
            line();
        return out.finish();
    }

    value counted(int size_bytes, bool utf8)
    {
        const byte_range bytes = d_stream.take(little_endian(size_bytes));
        if (bytes.size > most_short)
            return { .kind = kind::string, .bytes = bytes, .utf8 = utf8 };
        return { .kind = kind::string, .text = bytes.text(0, bytes.size), .utf8 = utf8 };
    }

    static value global(const std::string& module, const std::string& name)
    {
        constexpr std::string_view known[] = { "numpy._reconstruct", "numpy.ndarray",
                                               "numpy._frombuffer",  "numpy.dtype",
                                               "numpy.scalar",       "_codecs.encode" };
        const std::string full = module.substr(0, module.find('.')) + "." + name;
        const auto plain = [](char c) { return c > ' ' && c <= '~'; };
        require(std::ranges::all_of(module + name, plain), damaged);
        require(std::ranges::count(known, full) > 0, "it would run ", module, ".", name,
                ", and only a dictionary of NumPy arrays is read");
        return { .kind = kind::global, .text = full };
    }

    bool push(value made)
    {
        require(d_values.size() < most_values, "it has more than ", most_values,
                " values, and only a dictionary of NumPy arrays is read");
        d_values.push_back(std::move(made));
        return push_known(static_cast<int>(d_values.size()) - 1);
    }

    bool push_known(int position)
    {
        require(++d_pushes <= 4 * most_values, damaged);
        d_stack.push_back(position);
        return true;
    }

    bool push_number(double number) { return push({ kind::number, number }); }

    int top() const
    {
        require(!d_stack.empty() && d_stack.back() != mark, damaged);
        return d_stack.back();
    }

    int pop()
    {
        const int out = top();
        d_stack.pop_back();
        return out;
    }

    //! The last `count` values, or with -1 those since the mark.
    std::vector<int> pop(int count)
    {
        std::vector<int> out;
        while (count < 0 ? d_stack.empty() || d_stack.back() != mark
                         : std::ssize(out) < count)
            out.push_back(pop());
        if (count < 0)
            d_stack.pop_back();
        std::ranges::reverse(out);
        return out;
    }

    void extend(kind expected, int count)
    {
        const auto added = pop(count);
        value& target = d_values[top()];
        require(target.kind == expected, damaged);
        target.items.insert(target.items.end(), added.begin(), added.end());
    }

    void remember(int64_t key)
    {
        d_memo[key] = top();
        require(d_memo.size() <= most_values, damaged);
    }

    bool recall(int64_t key)
    {
        require(d_memo.contains(key), damaged);
        return push_known(d_memo[key]);
    }

    // Python's pickletools module names and explains these codes.
    bool push_plain(int code)
    {
        switch (code) {
        case '(':
            return push_known(mark);
        case 'N':
            return push({});
        case 0x88:
            return push_number(1);
        case 0x89:
            return push_number(0);
        case 'I':
        case 'L':
        case 'F':
            return push_number(line_number<double>());
        case 'J':
            return push_number(signed_number(4));
        case 'K':
            return push_number(static_cast<double>(little_endian(1)));
        case 'M':
            return push_number(static_cast<double>(little_endian(2)));
        case 0x8a:
            return push_number(signed_number(next()));
        case 'G':
            return push_number(
                std::bit_cast<double>(__builtin_bswap64(little_endian(8))));
        case 'S':
            return push(escaped(next()));
        case 'V':
            return push(escaped('\n'));
        case 'U':
        case 'C':
            return push(counted(1, false));
        case 'T':
        case 'B':
            return push(counted(4, false));
        case 0x8e:
        case 0x96:
            return push(counted(8, false));
        case 0x8c:
            return push(counted(1, true));
        case 'X':
            return push(counted(4, true));
        case 0x8d:
            return push(counted(8, true));
        case ')':
            return push({ kind::tuple });
        case '}':
            return push({ kind::dict });
        case 'g':
            return recall(line_number<int64_t>());
        case 'h':
            return recall(little_endian(1));
        case 'j':
            return recall(little_endian(4));
        case 'c': {
            const std::string module = line();
            return push(global(module, line()));
        }
        default:
            return false;
        }
    }

    void combine(int code)
    {
        switch (code) {
        case 0x80:
            next();
            break;
        case 0x95:
            little_endian(8);
            break;
        case 0x98:
            break;
        case 't':
            push({ .kind = kind::tuple, .items = pop(-1) });
            break;
        case 0x85:
        case 0x86:
        case 0x87:
            push({ .kind = kind::tuple, .items = pop(code - 0x84) });
            break;
        case 'd':
            push({ .kind = kind::dict, .items = pop(-1) });
            break;
        case 's':
            extend(kind::dict, 2);
            break;
        case 'u':
            extend(kind::dict, -1);
            break;
        case 'R':
            push({ .kind = kind::call, .items = pop(2) });
            break;
        case 'b':
            extend(kind::call, 1);
            break;
        case 'p':
            remember(line_number<int64_t>());
            break;
        case 'q':
            remember(little_endian(1));
            break;
        case 'r':
            remember(little_endian(4));
            break;
        case 0x94:
            remember(std::ssize(d_memo));
            break;
        case 0x93: {
            const auto names = pop(2);
            push(global(d_values[names[0]].text, d_values[names[1]].text));
            break;
        }
        default:
            reject("it is not a pickled dictionary of NumPy arrays, as RadioML 2016 is");
        }
    }

    static constexpr int mark = -1;
    byte_stream d_stream;
    storage& d_home;
    std::vector<value>& d_values;
    std::vector<int> d_stack;
    std::map<int64_t, int> d_memo;
    size_t d_pushes = 0;
};

pickle::pickle(const byte_range& file) : d_home(file.home)
{
    d_root = parser(file, d_values).run();
}

const pickle::value& pickle::item(const value& parent, size_t index) const
{
    require(index < parent.items.size(),
            "it is not a dictionary of NumPy arrays by (class, SNR), as RadioML 2016 is");
    return d_values[parent.items[index]];
}

byte_range pickle::bytes(const value& string) const
{
    const bool encoded = string.kind == kind::call;
    const value& source = encoded ? item(item(string, 1), 0) : string;
    require(source.kind == kind::string, damaged);
    byte_range stored = source.bytes;
    if (stored.home == nullptr) {
        stored = d_home->scratch();
        d_home->append(stored, source.text);
    }
    if (!source.utf8)
        return stored;
    // Each byte was saved as the character with its number.
    byte_stream in(stored);
    string_builder out(*d_home);
    for (int c = in.sbumpc(); c != std::streambuf::traits_type::eof(); c = in.sbumpc())
        out.add(c < 128 ? c : c << 6 | (in.sbumpc() & 63));
    return out.finish(/*always_on_disk=*/true).bytes;
}

} // namespace gr::amc
