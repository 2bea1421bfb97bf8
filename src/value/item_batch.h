#pragma once
#include <span>
#include <string>
#include <vector>

#include "value/packer.h"
#include "value/value.h"

namespace prejoin {

// Items side by side in one buffer that is reused from page to page.
class ItemBatch {
 public:
  void add(ItemView item) { packing::append_short(bytes_, item.bytes()); }
  void clear() { bytes_.clear(); }
  [[nodiscard]] std::size_t size_bytes() const { return bytes_.size(); }

  // Valid until the batch next changes.
  [[nodiscard]] std::span<const ItemView> items() {
    views_.clear();
    for (const ItemView item : Children<ValueView>(bytes_)) views_.push_back(item);
    return views_;
  }

 private:
  std::string bytes_;
  std::vector<ItemView> views_;
};

}  // namespace prejoin
