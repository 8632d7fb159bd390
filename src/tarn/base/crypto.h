// Hashes and secrets, from OpenSSL. Thread-safe.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tarn {

// In hexadecimal.
std::string Sha256(std::string_view bytes);

// 256 random bits in hexadecimal. Since nobody can guess one, a plain hash protects it at rest.
std::string NewSecret();

std::optional<std::string> FromBase64(std::string_view text);
std::string ToBase64(std::string_view bytes);

}  // namespace tarn
