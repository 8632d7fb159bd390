// SQL for DuckDB, made of generated text and pieces of what the user typed. It remembers where the
// pieces came from, so that DuckDB's errors can point into the user's text.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "tarn/sql/tokenizer.h"

namespace tarn::sql {

class SqlText {
 public:
  SqlText() = default;
  SqlText(std::string generated) : text_(std::move(generated)) {}
  SqlText(const char* generated) : text_(generated) {}

  // `text` stands for what the user typed at `token`.
  static SqlText For(const Token& token, std::string text) {
    SqlText result(std::move(text));
    result.origins_ = {{0, result.text_.size(), token.place()}};
    return result;
  }

  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }

  SqlText& operator+=(const SqlText& more) {
    for (const Origin& origin : more.origins_)
      origins_.push_back({text_.size() + origin.offset, origin.length, origin.place});
    text_ += more.text_;
    return *this;
  }
  friend SqlText operator+(SqlText left, const SqlText& right) { return std::move(left += right); }

  // The typed token at or after an offset in the text, or else the last one; null if there is none.
  const char* PlaceOf(size_t offset) const {
    const auto found = std::ranges::find_if(
        origins_, [&](const Origin& origin) { return offset < origin.offset + origin.length; });
    if (found != origins_.end()) return found->place;
    return origins_.empty() ? nullptr : origins_.back().place;
  }

 private:
  struct Origin {
    size_t offset;
    size_t length;
    const char* place;
  };

  std::string text_;
  std::vector<Origin> origins_;
};

inline SqlText Joined(const std::vector<SqlText>& parts, const char* separator) {
  SqlText result;
  for (const SqlText& part : parts) (result += result.empty() ? "" : separator) += part;
  return result;
}

}  // namespace tarn::sql
