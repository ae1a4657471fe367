// The outputs of a reduction, as Python declared and allocated them. For both extensions.
#pragma once

#include <pybind11/numpy.h>

namespace pairlens {

// Where the named output starts, or null if it was not asked for.
template <class T>
T* output(const pybind11::dict& outputs, const char* name) {
  if (!outputs.contains(name)) return nullptr;
  auto array = pybind11::reinterpret_borrow<pybind11::array>(outputs[name]);
  if (array.itemsize() != sizeof(T) || !(array.flags() & pybind11::array::c_style)) {
    throw pybind11::type_error(std::string(name) + " is not laid out as the core writes it");
  }
  return static_cast<T*>(array.mutable_data());
}

}  // namespace pairlens
