#include "tarn/base/crypto.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include "tarn/base/error.h"
#include "tarn/base/text.h"

namespace tarn {
namespace {

unsigned char* Bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

std::string Sha256(std::string_view bytes) {
  std::string digest(32, '\0');
  if (EVP_Digest(bytes.data(), bytes.size(), Bytes(digest), nullptr, EVP_sha256(), nullptr) != 1)
    throw Error(ErrorKind::kUnavailable, "OpenSSL has no SHA-256");
  return ToHex(digest);
}

std::string NewSecret() {
  std::string bytes(32, '\0');
  if (RAND_bytes(Bytes(bytes), static_cast<int>(bytes.size())) != 1)
    throw Error(ErrorKind::kUnavailable, "OpenSSL has no source of random numbers");
  return ToHex(bytes);
}

std::optional<std::string> FromBase64(std::string_view text) {
  std::string input(text);
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(Bytes(bytes), Bytes(input), static_cast<int>(input.size()));
  if (size < 0) return std::nullopt;
  // OpenSSL decodes the padding too.
  bytes.resize(std::max(0, size - int{text.ends_with('=')} - int{text.ends_with("==")}));
  return bytes;
}

std::string ToBase64(std::string_view bytes) {
  std::string input(bytes);
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(Bytes(text), Bytes(input), static_cast<int>(input.size())));
  return text;
}

}  // namespace tarn
